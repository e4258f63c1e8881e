// All that the page shows of one group of launches.

function adviceCard(run, title, all) {
  const item = (advice, index) => {
    const { place, text } = sourceLine(run, advice);
    return html("div", {},
      html("b", {}, `${index + 1}. ${advice.title}`),
      html("span", { class: "faint" }, ` may save ${formatShare(advice.saving)}`),
      advice.line > 0 && html("a", { class: "code", href: `#${lineAnchor(run, advice)}` }, `${place}  ${text.trim()}`),
      html("p", {}, advice.text));
  };
  return card(title, all.length === 0 && run.noAdvice, all.length > 0 && html("div", { class: "advice" }, all.map(item)));
}

// The largest shares, each with its term.
function shareBars(terms, shares, explain) {
  const rows = terms.map((term, index) => ({ term, share: shares[index] })).sort((a, b) => b.share - a.share);
  return html("table", { class: "bars" }, rows.slice(0, 6).map(({ term, share }) =>
    html("tr", {},
      html("td", { style: "width:55%" }, term.name, html("small", {}, explain(term))),
      html("td", {}, bar(share, share > 0.5 && term.key !== "selected" ? "var(--poor)" : "var(--accent)")),
      html("td", { class: "number" }, formatShare(share)))));
}

function kernelView(run, group) {
  const { name, signature, profile } = group.typical;
  const cycles = Math.max(sum(profile.stalls), 1);
  return [
    html("header", {},
      html("div", {},
        html("h2", { title: signature }, name.length > 200 ? `${name.slice(0, 200)}…` : name),
        html("p", { class: "faint" }, `${group.launches} · ${group.shape}`),
        html("p", {}, `Limited by ${group.reason}.`)),
      figure(group.count > 1 ? "a typical launch" : "time", formatTime(profile.nanoseconds))),
    group.caveats.map((text) => html("p", { class: "caveat" }, text)),
    html("div", { class: "tiles" }, group.indicators.map((each) =>
      html("div", { class: "card" }, figure(each.name, each.value, each.poor), html("p", { class: "faint" }, each.detail)))),
    adviceCard(run, "What to change", group.advice),
    profile.worst_global && globalAccessCard(run, profile.worst_global),
    profile.worst_shared && sharedAccessCard(run, profile.worst_shared),
    sourceCard(run, group),
    trafficCard(run, profile),
    html("div", { class: "pair" },
      card("Busiest units", "Each against its peak rate, over the whole launch.",
        shareBars(run.units, profile.utilisation, (term) => term.meaning)),
      card("Stall reasons", "What resident warps did with their cycles.",
        shareBars(run.stalls, profile.stalls.map((count) => count / cycles),
          (term) => (term.key === "selected" ? term.meaning : `waiting ${term.meaning}`))),
      rooflineCard(profile),
      blocksCard(profile)),
  ];
}
