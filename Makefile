# Every target first installs what it needs. docs/installing.md and docs/testing.md say more.

PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
JOBS ?= $(shell nproc)
FUZZ_SECONDS ?= 60
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)

.PHONY: heddle demo test bugs asan tsan fuzz lint lint-action bench coverage install wheel test-wheel clean packages
.NOTPARALLEL:

heddle: build/build.ninja
	cmake --build build -j $(JOBS) --target src/all

demo: heddle
	build/bin/heddle run examples/mandelbrot.cu
	build/bin/heddle check -DBUG examples/transpose.cu 64; test $$? = 66
	build/bin/heddle profile examples/transpose.cu 1024

test: build/build.ninja
	scripts/install-packages.sh test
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

lint-action: build/actionlint/bin/actionlint
	build/actionlint/bin/actionlint -shellcheck build/actionlint/bin/shellcheck .github/workflows/*.yml
	build/actionlint/bin/shellcheck scripts/action.sh

bench: heddle
	scripts/install-packages.sh bench
	bench/run.py

coverage: build/build.ninja
	cmake --build build -j $(JOBS) --target coverage_page
	build/tools/coverage_page >docs/coverage.md

install: heddle
	cmake --install build --prefix "$(PREFIX)"

wheel: packages
	python3 -m venv build-wheel/pip
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) build-wheel/pip/bin/pip wheel --no-deps --wheel-dir dist .

test-wheel: wheel
	cd tests/install && WHEEL="$$(ls -t "$(CURDIR)"/dist/*.whl | head -1)" HEDDLE= NVCC= BUILD= PYTHONPATH=../cli \
	  python3 -B -m unittest test_wheel

clean:
	rm -rf build build-asan build-tsan build-fuzz build-wheel dist

packages:
	@scripts/install-packages.sh build

build/build.ninja: | packages
	cmake --preset release

build/lint/bin/mypy: scripts/lint-requirements.txt | packages
	python3 -m venv build/lint
	build/lint/bin/pip install --quiet -r $<
	touch $@

build/actionlint/bin/actionlint:
	@test -n "$(CONDA)" || { echo "actionlint comes from conda-forge: install micromamba, mamba or conda." >&2; exit 1; }
	"$(CONDA)" create -qy -p "$(CURDIR)/build/actionlint" --override-channels -c conda-forge actionlint=1.7.12 shellcheck=0.11.0
