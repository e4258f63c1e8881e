#include "report/profile/profile_log.h"

#include "report/profile/encoding.h"
#include "support/diagnostics.h"

namespace heddle::report {
namespace {

// A record is one of these, and then JSON.
constexpr char kMeasurement = 'M';
constexpr char kSpan = 'S';
constexpr char kProgress = 'P';

constexpr size_t kMostPendingBytes = 1 << 16;

}  // namespace

uint32_t ProfileWriter::add(const Measurement& measurement) {
  add_line(kMeasurement + encode(measurement));
  return measurements_++;
}

void ProfileWriter::add(const Span& span) { add_line(kSpan + encode(span)); }

void ProfileWriter::add(const KernelProgress& progress) { add_line(kProgress + encode(progress)); }

void ProfileWriter::add_line(const std::string& line) {
  if (!pending_.empty()) pending_ += '\n';
  pending_ += line;
  if (pending_.size() > kMostPendingBytes) flush();
}

void ProfileWriter::flush() {
  if (!pending_.empty()) file_.append(pending_);
  pending_.clear();
}

void ProfileReader::read_new() {
  const std::vector<Record> records = files_.read_new();
  run_.programs = files_.programs();
  measurements_.resize(run_.programs.size());
  for (const Record& record : records) read(record);
}

void ProfileReader::read(const Record& record) {
  std::vector<uint32_t>& places = measurements_[record.process];
  const std::string_view text = std::string_view(record.text).substr(record.text.empty() ? 0 : 1);
  if (record.text.starts_with(kMeasurement)) {
    Measurement measurement;
    decode(text, measurement);
    places.push_back(run_.add(std::move(measurement)));
  } else if (record.text.starts_with(kProgress)) {
    decode(text, progress_.emplace());
  } else {
    Span& span = run_.spans.emplace_back();
    decode(text, span);
    span.process = record.process;
    if (span.kind != SpanKind::Kernel) return;
    if (span.measurement >= places.size()) throw Error("a record of the profile is missing");
    span.measurement = places[span.measurement];
    ++launches_;
    progress_.reset();
  }
}

}  // namespace heddle::report
