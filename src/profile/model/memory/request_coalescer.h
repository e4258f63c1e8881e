// A GPC's L2 request coalescer. A few reads of one line that are on their way together share one visit to L2,
// and one answer.
#pragma once

#include <array>
#include <optional>

#include "profile/model/memory/request.h"

namespace heddle::profile::model {

class RequestCoalescer {
 public:
  // When an earlier read is answered, if this one can still join it.
  std::optional<Cycle> join(const Request& request, Cycle now) {
    Read& read = reads_[scramble(request.line, reads_.size())];
    if (read.line != request.line || (request.sectors & ~read.sectors) != 0 || read.room == 0 ||
        now >= read.closes)
      return std::nullopt;
    --read.room;
    return read.answered;
  }

  // Others can join it until its answer sets out.
  void open(const Request& request, Cycle closes, Cycle answered) {
    reads_[scramble(request.line, reads_.size())] = {request.line, request.sectors, kMostTogether - 1, closes,
                                                     answered};
  }

 private:
  // An H100 whose SMs all read one line shows a quarter of their sectors at L2.
  static constexpr uint8_t kMostTogether = 4;

  struct Read {
    Line line = 0;
    Sectors sectors = 0;
    uint8_t room = 0;
    Cycle closes = 0;
    Cycle answered = 0;
  };

  std::array<Read, 2048> reads_{};
};

}  // namespace heddle::profile::model
