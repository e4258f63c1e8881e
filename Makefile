# Every target first installs what it needs. docs/installing.md and docs/testing.md say more.

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 60

.PHONY: heddle demo test bugs asan tsan fuzz lint bench coverage install clean packages
.NOTPARALLEL:

heddle: build/build.ninja
	cmake --build build -j $(JOBS) --target src/all

demo: heddle
	build/bin/heddle run examples/mandelbrot.cu
	build/bin/heddle check -DBUG examples/transpose.cu 64; test $$? = 66
	build/bin/heddle profile examples/transpose.cu 1024

test: build/build.ninja
	cmake --build build -j $(JOBS)
	ctest --preset release -j $(JOBS)

bugs: heddle
	cmake --build build --target bugs

asan tsan: packages
	cmake --preset $@
	cmake --build build-$@ -j $(JOBS)
	ctest --preset $@ -j $(JOBS)

fuzz: packages
	cmake --preset fuzz -DHEDDLE_FUZZ_SECONDS=$(FUZZ_SECONDS)
	cmake --build build-fuzz -j $(JOBS) --target fuzz

# Some sources include headers that the build generates.
lint: heddle build/lint/bin/mypy
	scripts/install-packages.sh lint
	scripts/lint.py -j $(JOBS)
	build/lint/bin/ruff check .
	build/lint/bin/mypy $$(git ls-files '*.py' ':!tests')

bench: heddle
	scripts/install-packages.sh bench
	bench/run.py

coverage: build/build.ninja
	cmake --build build -j $(JOBS) --target coverage_page
	build/tools/coverage_page >docs/coverage.md

install: heddle
	cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build build-asan build-tsan build-fuzz

packages:
	@scripts/install-packages.sh build

build/build.ninja: | packages
	cmake --preset release

build/lint/bin/mypy: scripts/lint-requirements.txt | packages
	python3 -m venv build/lint
	build/lint/bin/pip install --quiet -r $<
	touch $@
