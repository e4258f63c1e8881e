// The per-thread traversal stack is sized for a balanced tree, and a lopsided tree overflows it.
// finds: out-of-bounds
#include <cstdio>

struct Node {
  int left, right, value;
};
constexpr int DEPTH = 10, NODES = 2 * DEPTH + 1;
#ifdef BUG
constexpr int STACK = 8;
#else
constexpr int STACK = DEPTH + 1;
#endif

__global__ void sum_above(const Node* tree, int* out) {
  int stack[STACK], top = 0, sum = 0;
  stack[top++] = 0;
  for (int visited = 0; top > 0 && visited < NODES; ++visited) {
    Node node = tree[stack[--top]];  // <- here
    if (node.value > threadIdx.x) sum += node.value;
    if (node.right >= 0) stack[top++] = node.right;  // <- here
    if (node.left >= 0) stack[top++] = node.left;    // <- here
  }
  out[threadIdx.x] = sum;
}

int main() {
  Node h[NODES], *tree;
  for (int i = 0; i < NODES; ++i) h[i] = i < DEPTH ? Node{i + 1, DEPTH + 1 + i, 1} : Node{-1, -1, 2};
  int *out, sums[32] = {};
  cudaMalloc(&tree, sizeof h);
  cudaMalloc(&out, sizeof sums);
  cudaMemcpy(tree, h, sizeof h, cudaMemcpyHostToDevice);
  sum_above<<<1, 32>>>(tree, out);
  cudaMemcpy(sums, out, sizeof sums, cudaMemcpyDeviceToHost);
  cudaFree(tree);
  cudaFree(out);
  bool ok = sums[0] == 32 && sums[1] == 22;
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
