#include "report/finding_log.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/diagnostics.h"

namespace heddle::report {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Frame, file, line, column, function, ptx_line, binary, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, role, actor, frames, is_at_fault)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, kind, summary, kernel, places, advice, count)

void FindingWriter::write(uint64_t id, const Finding& finding) const {
  nlohmann::json record = finding;
  record["id"] = id;
  records_.append(record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

const std::vector<LoggedFinding>& FindingReader::read() try {
  for (const Record& record : records_.read_new()) {
    const auto fields = nlohmann::json::parse(record.text);
    const auto [entry, is_new] =
        indices_.try_emplace({record.process, fields.at("id").get<uint64_t>()}, findings_.size());
    if (is_new) findings_.push_back({fields.get<Finding>(), record.process});
    // A forked child writes its parent's findings again at exit, with the counts that they had at the fork.
    uint64_t& count = findings_[entry->second].finding.count;
    count = std::max(count, fields.at("count").get<uint64_t>());
  }
  return findings_;
} catch (const nlohmann::json::exception& error) {
  throw Error(std::string("a record of a finding is damaged: ") + error.what());
}

}  // namespace heddle::report
