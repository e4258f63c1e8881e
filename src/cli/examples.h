// The examples that end each page of --help.
#pragma once

namespace heddle::cli {

inline constexpr const char* kExamples = R"(Examples:
  heddle run app.cu 1024             compile with nvcc (cached), and run with an argument
  heddle run -- make test            a whole build, and every program that it starts
  heddle run python train.py         Numba, Triton, tinygrad and the like
  heddle check app.cu                find races, bad accesses, uninitialised values and leaks
  heddle profile app.cu              predict each kernel's time, and say what limits it
  heddle doctor ./app                list whatever the program uses that Heddle lacks
  heddle check --help                a command's options, and more examples)";

inline constexpr const char* kRunExamples = R"(Examples:
  heddle run app.cu 1024             compile with nvcc (cached), and run with an argument
  heddle run -O3 -DN=8 a.cu b.cu     flags before the files go to nvcc
  heddle run --device t4 ./app       a program linked with `nvcc -cudart shared`
  heddle run -- make test            a whole build, and every program that it starts
  heddle run python train.py         Numba, Triton, tinygrad and the like
  heddle run --gpus 2 nvidia-smi     the GPUs, as programs see them
  heddle run --shuffle 7 app.cu      another legal order, which may show a race)";

inline constexpr const char* kCheckExamples = R"(Examples:
  heddle check app.cu                        exits with 66 if it finds a bug
  heddle check --only race,leak ./app        just these kinds
  heddle check -- pytest                     every process that the command starts
  heddle check --sarif bugs.sarif -- ctest   for code scanning in CI)";

inline constexpr const char* kProfileExamples = R"(Examples:
  heddle profile app.cu                                     each kernel's time, and what limits it
  heddle profile --html app.html --device h200 ./app        a page, for another card
  heddle profile --kernel 'gemm|softmax' python model.py    just these kernels
  heddle profile --json old.json ./app                      keep the figures,
  heddle profile --baseline old.json --fail-above 5% ./app  and later fail on a slowdown)";

inline constexpr const char* kDoctorExamples = R"(Examples:
  heddle doctor                      check this machine and Heddle's own files
  heddle doctor ./app                also list whatever the program uses that Heddle lacks
  heddle doctor -I include app.cu    the same for a source file)";

inline constexpr const char* kDevicesExamples = R"(Examples:
  heddle devices                     list the built-in GPUs
  heddle devices mine.toml           check a device file)";

inline constexpr const char* kCalibrateExamples = R"(Examples:
  heddle calibrate mine.toml                  on the machine with the GPU
  heddle profile --device mine.toml app.cu    then, on any machine)";

}  // namespace heddle::cli
