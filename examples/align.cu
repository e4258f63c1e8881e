// Smith-Waterman local alignment: finds, for each query, the stretch of any target that matches it best. The
// GPU scores every pair. A plain host version checks each score, and spells out the winning alignments.
// Usage: align QUERIES.fasta TARGETS.fasta
#include "fasta.h"

constexpr int kMatch = 2, kMismatch = -3, kGap = -4;
constexpr size_t kMostCells = size_t{1} << 28;  // of the host's table for one pair

// The best score of an alignment that ends at two letters, from those that end just before.
__host__ __device__ int cell(int diagonal, int above, int left, bool is_match) {
  return max(max(0, diagonal + (is_match ? kMatch : kMismatch)), max(above, left) + kGap);
}

// A block for each target. The cells of one anti-diagonal of the table need only the two before it, so
// threads fill it together, with a barrier between. Three diagonals take turns in `scratch`, indexed by row.
__global__ void score(const char* query, int rows, const char* targets, const size_t* starts, int* scratch,
                      int* scores) {
  const char* target = targets + starts[blockIdx.x];
  const int columns = starts[blockIdx.x + 1] - starts[blockIdx.x];
  const auto diagonal = [&](int d) { return scratch + (size_t{3} * blockIdx.x + d % 3) * rows; };
  int best = 0;
  for (int d = 0; d < rows + columns - 1; ++d) {
    for (int row = max(0, d - columns + 1) + threadIdx.x; row <= min(d, rows - 1); row += blockDim.x) {
      const int column = d - row;
      const int above = row > 0 ? diagonal(d - 1)[row - 1] : 0;
      const int left = column > 0 ? diagonal(d - 1)[row] : 0;
      const int corner = row > 0 && column > 0 ? diagonal(d - 2)[row - 1] : 0;
      best = max(best, diagonal(d)[row] = cell(corner, above, left, query[row] == target[column]));
    }
    __syncthreads();
  }
  atomicMax(&scores[blockIdx.x], best);
}

struct Alignment {
  int score = 0;
  size_t query_start = 0, target_start = 0;
  std::string query, target;  // with "-" for a gap
};

Alignment align_on_host(const std::string& query, const std::string& target) {
  const size_t width = target.size() + 1;
  std::vector<int> table((query.size() + 1) * width);
  const auto at = [&](size_t row, size_t column) -> int& { return table[row * width + column]; };
  for (size_t i = 1; i <= query.size(); ++i) {
    for (size_t j = 1; j <= target.size(); ++j)
      at(i, j) = cell(at(i - 1, j - 1), at(i - 1, j), at(i, j - 1), query[i - 1] == target[j - 1]);
  }
  const size_t end = std::max_element(table.begin(), table.end()) - table.begin();
  size_t i = end / width, j = end % width;
  std::string top, bottom;
  while (at(i, j) > 0) {
    const bool skips_query = at(i, j) == at(i, j - 1) + kGap;
    const bool skips_target = !skips_query && at(i, j) == at(i - 1, j) + kGap;
    top += skips_query ? '-' : query[--i];
    bottom += skips_target ? '-' : target[--j];
  }
  return {table[end], i, j, {top.rbegin(), top.rend()}, {bottom.rbegin(), bottom.rend()}};
}

void print(const Sequence& query, const Sequence& target, const Alignment& alignment) {
  if (alignment.score == 0) return void(std::printf("%s matches nothing\n", query.name.c_str()));
  std::printf("%s from %zu matches %s from %zu, with score %d\n", query.name.c_str(),
              alignment.query_start + 1, target.name.c_str(), alignment.target_start + 1, alignment.score);
  std::string marks;
  for (size_t i = 0; i < alignment.query.size(); ++i)
    marks += alignment.query[i] == alignment.target[i] ? '|' : '.';
  for (size_t i = 0; i < marks.size(); i += 80)
    std::printf("  %.80s\n  %.80s\n  %.80s\n", &alignment.query[i], &marks[i], &alignment.target[i]);
}

int main(int argc, char** argv) {
  expect(argc == 3, "usage: align QUERIES.fasta TARGETS.fasta");
  const std::vector<Sequence> queries = read_fasta(argv[1]), targets = read_fasta(argv[2]);
  std::vector<char> joined;
  std::vector<size_t> starts = {0};
  for (const Sequence& target : targets) {
    joined.insert(joined.end(), target.letters.begin(), target.letters.end());
    starts.push_back(joined.size());
    for (const Sequence& query : queries) {
      expect((query.letters.size() + 1) * (target.letters.size() + 1) <= kMostCells,
             query.name + " and " + target.name + " are too long: the host's table would take over 1 GiB");
    }
  }
  const DeviceArray<char> device_targets(joined);
  const DeviceArray<size_t> device_starts(starts);

  for (const Sequence& query : queries) {
    const DeviceArray<char> letters(std::vector<char>(query.letters.begin(), query.letters.end()));
    const DeviceArray<int> scratch(3 * query.letters.size() * targets.size());
    const DeviceArray<int> device_scores(std::vector<int>(targets.size(), 0));
    score<<<targets.size(), 128>>>(letters, query.letters.size(), device_targets, device_starts, scratch,
                                   device_scores);
    const std::vector<int> scores = device_scores.to_host();
    const size_t winner = std::max_element(scores.begin(), scores.end()) - scores.begin();
    for (size_t i = 0; i < targets.size(); ++i) {
      const Alignment alignment = align_on_host(query.letters, targets[i].letters);
      expect(alignment.score == scores[i], "the GPU and the host disagree about " + query.name);
      if (i == winner) print(query, targets[i], alignment);
    }
  }
  std::printf("the GPU and the host agree on all %zu scores\n", queries.size() * targets.size());
}
