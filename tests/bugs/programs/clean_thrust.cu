// No mistake: Thrust sort, scan and max_element (whose result is a padded value-and-index pair).
// finds: none
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <cstdio>
#include <vector>

int main() {
  const int n = 2000;
  std::vector<int> h(n);
  for (int i = 0; i < n; ++i) h[i] = i * 7 % n;
  thrust::device_vector<int> v(h.begin(), h.end());
  bool ok = thrust::max_element(v.begin(), v.end()) - v.begin() == 857;
  thrust::sort(v.begin(), v.end());
  ok &= v[1234] == 1234;
  thrust::inclusive_scan(v.begin(), v.end(), v.begin());
  ok &= v[n - 1] == n * (n - 1) / 2;
  puts(ok ? "ok" : "WRONG");
  return !ok;
}
