// Which edits to eight genes make a cell yield the most product? Simulating every combination is the slow
// way. This simulates a sample, trains a small neural network on it, lets the network rank the rest, and
// simulates only the best of those. Then it runs the whole search too, to see what that missed.
// The pathway is synthetic: its enzymes and constants are made up, and describe no organism.
// Usage: gene_screen [LEVELS OF EACH GENE]
#include <numeric>

#include "tour.h"

constexpr int kGenes = 8, kHidden = 32, kEpochs = 300, kBest = 20;

// The digits of a design's number set its genes, each from 0 (knocked down) to 1 (overexpressed).
__device__ void decode(int design, int levels, float (&settings)[kGenes]) {
  for (int gene = 0; gene < kGenes; ++gene, design /= levels)
    settings[gene] = float(design % levels) / (levels - 1);
}

// Enzymes 0 to 4 turn sugar into the product, through four intermediates. Enzymes 5 to 7 drain three of
// those, but the cell lives on what 5 makes, and the third intermediate poisons it. Every enzyme costs
// growth.
__global__ void simulate(const int* designs, int count, int levels, float* yields) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float enzyme[kGenes], burden = 0;
  decode(designs[i], levels, enzyme);
  for (float& amount : enzyme) burden += amount = 0.25f + 2.75f * amount * amount;
  const auto rate = [&](int gene, float substrate) { return enzyme[gene] * substrate / (0.5f + substrate); };
  constexpr float kStep = 0.08f;
  float pool[4] = {}, product = 0;
  for (int step = 0; step < 100; ++step) {
    const float flow[] = {rate(0, 2), rate(1, pool[0]), rate(2, pool[1]), rate(3, pool[2]), rate(4, pool[3])};
    const float drain[] = {0.5f * rate(5, pool[0]), 0.5f * rate(6, pool[1]), 0.5f * rate(7, pool[2]), 0};
    const float health = drain[0] / (0.2f + drain[0]) / (1 + pool[2] * pool[2]) / (1 + burden * burden / 150);
    for (int k = 0; k < 4; ++k) pool[k] += kStep * (flow[k] - flow[k + 1] - drain[k]);
    product += kStep * health * flow[4];
  }
  yields[i] = product;
}

// The network is 8 inputs, 32 rectified hidden units and one output. A row of weights serves a hidden unit:
// one for each input, its bias, and its weight in the output.
constexpr int kBias = kGenes, kOutput = kGenes + 1, kRow = kGenes + 2, kWeights = kHidden * kRow;

__device__ float activation(const float* row, const float (&inputs)[kGenes]) {
  float sum = row[kBias];
  for (int gene = 0; gene < kGenes; ++gene) sum = fmaf(row[gene], inputs[gene] - 0.5f, sum);
  return fmaxf(sum, 0);
}

// The forward pass: a thread for each design.
__global__ void predict(const float* weights, const int* designs, int count, int levels, float* predictions) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float inputs[kGenes], sum = 0;
  decode(designs[i], levels, inputs);
  for (const float* row = weights; row < weights + kWeights; row += kRow)
    sum = fmaf(row[kOutput], activation(row, inputs), sum);
  predictions[i] = sum;
}

// The backward pass: a warp for each hidden unit. Its lanes share out the sample and carry each error back to
// the unit's weights. They add up by shuffles, whose order is fixed, so every run gives the same bits.
__global__ void learn(float* weights, float* velocities, const int* designs, int count, int levels,
                      const float* predictions, const float* yields) {
  float* row = weights + blockIdx.x * kRow;
  float gradient[kRow] = {};
  for (int i = threadIdx.x; i < count; i += warpSize) {
    float inputs[kGenes];
    decode(designs[i], levels, inputs);
    const float error = predictions[i] - yields[i], hidden = activation(row, inputs);
    const float blame = hidden > 0 ? error * row[kOutput] : 0;
    for (int gene = 0; gene < kGenes; ++gene)
      gradient[gene] = fmaf(blame, inputs[gene] - 0.5f, gradient[gene]);
    gradient[kBias] += blame;
    gradient[kOutput] = fmaf(error, hidden, gradient[kOutput]);
  }
  for (float& sum : gradient) {
    for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(0xffffffff, sum, distance);
  }
  __syncwarp();  // every lane has read the weights before lane 0 changes them
  if (threadIdx.x != 0) return;
  for (int k = 0; k < kRow; ++k) {  // gradient descent, with momentum
    float& velocity = velocities[blockIdx.x * kRow + k];
    velocity = fmaf(0.95f, velocity, gradient[k] / count);
    row[k] = fmaf(-0.4f, velocity, row[k]);
  }
}

int blocks_for(int count) { return (count + 127) / 128; }

std::vector<float> yields_of(const std::vector<int>& designs, int levels) {
  const int count = designs.size();
  const DeviceArray<float> yields(count);
  simulate<<<blocks_for(count), 128>>>(DeviceArray<int>(designs), count, levels, yields);
  return yields.to_host();
}

// Trains on the sample, and returns its predictions for the rest.
std::vector<float> guess_yields(const std::vector<int>& sample, const std::vector<int>& rest, int levels) {
  std::vector<float> start(kWeights);
  for (int i = 0; i < kWeights; ++i) start[i] = (int(scramble(i + 1) % 2001) - 1000) / 4000.0f;
  const DeviceArray<float> weights(start), velocities(std::vector<float>(kWeights, 0));
  const DeviceArray<float> yields(yields_of(sample, levels)), predictions(sample.size()),
      guesses(rest.size());
  const DeviceArray<int> known(sample), unknown(rest);
  for (int epoch = 0; epoch < kEpochs; ++epoch) {
    predict<<<blocks_for(sample.size()), 128>>>(weights, known, sample.size(), levels, predictions);
    learn<<<kHidden, 32>>>(weights, velocities, known, sample.size(), levels, predictions, yields);
  }
  predict<<<blocks_for(rest.size()), 128>>>(weights, unknown, rest.size(), levels, guesses);
  return guesses.to_host();
}

std::vector<int> best_of(const std::vector<int>& designs, const std::vector<float>& scores, int count) {
  std::vector<int> order(designs.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return scores[a] > scores[b]; });
  order.resize(count);
  for (int& index : order) index = designs[index];
  return order;
}

int main(int argc, char** argv) {
  const int levels = size_argument(argc, argv, 4, 1, 7);
  expect(levels >= 3, "a gene needs at least 3 levels");
  std::vector<int> all(std::lround(std::pow(levels, kGenes))), sample, rest;
  std::iota(all.begin(), all.end(), 0);
  for (const int design : all) (scramble(design) % 50 == 1 ? sample : rest).push_back(design);

  std::vector<int> tried = best_of(rest, guess_yields(sample, rest, levels), sample.size());
  tried.insert(tried.end(), sample.begin(), sample.end());
  const std::vector<int> found = best_of(tried, yields_of(tried, levels), kBest);

  const std::vector<float> yields = yields_of(all, levels);
  int recalled = 0;
  for (const int design : best_of(all, yields, kBest))
    recalled += std::count(found.begin(), found.end(), design);
  std::printf("simulated %zu of %zu designs of a synthetic pathway\n", tried.size(), all.size());
  std::printf("recall: %d of the best %d, where chance would find %.1f\n", recalled, kBest,
              double(kBest) * tried.size() / all.size());
  std::printf("the best yield found is %.3f, and the best of all is %.3f\n", yields[found.front()],
              *std::max_element(yields.begin(), yields.end()));
  expect(recalled >= kBest / 2, "the network has not learned enough");
}
