// A kernel frees a node of a list, and then follows its link.
// finds: use-after-free
#include "buffer.h"

struct Node {
  Node* next;
  int value;
};

__global__ void build(Node** head, int count) {
  for (int i = 1; i <= count; ++i) *head = new Node{*head, i};
}

__global__ void drain(Node** head, int* sum) {
  for (Node* node = *head; node != nullptr;) {
    *sum += node->value;
    Node* done = node;
#ifndef BUG
    node = done->next;
#endif
    delete done;
#ifdef BUG
    node = done->next;  // <- here
#endif
  }
}

int main() {
  const Buffer<Node*> head(1);
  const Buffer<int> sum(1);
  build<<<1, 1>>>(head, 4);
  drain<<<1, 1>>>(head, sum);
  return conclude(sum.at(0) == 10);
}
