# Each target first installs whatever it lacks (see scripts/set-up).

PREFIX ?= /usr/local
# Debian's ROS searches /usr/share by itself.
ROS_SHARE ?= /usr/share
UDEV_RULES ?= /etc/udev/rules.d
SYSTEMD_UNITS ?= $(PREFIX)/lib/systemd/system
ZSH_FOLDER ?= site-functions
TARGET := $(or $(CARGO_TARGET_DIR),target)
# ROS's Python packages belong to the system's interpreter, whatever is first on PATH.
PYTHON := /usr/bin/python3
PYTEST := $(PYTHON) -m pytest -q --durations=5
CARGO := scripts/cargo
# Python's tools that Debian lacks.
TOOLS := $(TARGET)/tools/bin
PROGRAM := $(TARGET)/release/slcam
COPY := install -D -m 644 -t
SHARE = $(DESTDIR)$(PREFIX)/share
INSTALLED_TYPES = --python $(DESTDIR)/usr/lib/python3/dist-packages --include $(DESTDIR)$(PREFIX)/include
# The argument is a package's name.
install_cmake_package = install -d $(SHARE)/$1/cmake && sed s/@PACKAGE@/$1/g cmake/Config.cmake.in >$(SHARE)/$1/cmake/$1Config.cmake
# Tests on other people's data are ignored where it is absent. Under CI they run, and fail without it.
OUTSIDE_DATA := $(CI)$(SLCAM_SCANS)$(SLCAM_DLP_GOLDEN)$(wildcard ../shared)

.PHONY: build demo ros ros2 wheel test test-rust test-hardware test-ros test-view test-python soak lint deb install install-zivid-camera

# The link is what roslaunch finds in this package.
build:
	@scripts/set-up build
	$(CARGO) build --release --locked
	ln -sf $(PROGRAM) slcam

demo: build
	@scripts/set-up opencl
	./slcam demo

ros: build
	@scripts/set-up opencl ros types
	scripts/ros-types.py slcam --python python --include include
	scripts/ros-types.py zivid_camera --python compat/python --include compat/include

ros2: build
	@scripts/set-up opencl
	scripts/ros2-build $(PROGRAM)

$(TOOLS)/maturin: Makefile
	@scripts/set-up wheel
	$(PYTHON) -m venv --system-site-packages $(TARGET)/tools
	$(TOOLS)/pip install -q 'maturin==1.*' 'playwright==1.*' 'xacro==2.*'
	touch $@

wheel: $(TOOLS)/maturin
	@scripts/set-up build
	rm -f $(TARGET)/wheels/pyslcam-*.whl
	CARGO=$(abspath $(CARGO)) $(TOOLS)/maturin build --release --locked --features beside-program

# The ROS tests mostly wait for their peers, so the suites run side by side.
test: ros wheel
	@scripts/set-up test
	$(CARGO) build --release --locked --example fake-rig
	$(CARGO) test --release --locked --no-run
	$(MAKE) --jobs=4 --keep-going --output-sync test-rust test-hardware test-ros test-view test-python

test-rust:
	nice $(CARGO) test --release --locked --no-fail-fast -- $(if $(OUTSIDE_DATA),--include-ignored)

# Emulated devices take real time, so their tests run in two halves.
test-hardware: test-hardware-a-p test-hardware-q-z

test-hardware-%:
	scripts/isolated $(PYTEST) tests/ros/hardware/test_[$*]*.py

test-ros: $(TOOLS)/maturin
	scripts/isolated $(PYTEST) tests/ros --ignore tests/ros/hardware
	nice scripts/ros2-build $(PROGRAM)
	scripts/isolated bash -c 'source ros2/setup.bash && python3 -m pytest -q --durations=5 tests/ros2'

test-view: $(TOOLS)/maturin
	scripts/isolated $(TOOLS)/python -m pytest -q --durations=5 tests/view

test-python: $(TOOLS)/maturin
	$(TOOLS)/pip install -q 'mypy==1.17.*'
	$(TOOLS)/pip install -q --force-reinstall --no-deps $(TARGET)/wheels/pyslcam-*.whl
	scripts/isolated $(TOOLS)/python -m pytest -q --durations=5 tests/python

soak: export SLCAM_SOAK_CAPTURES ?= 5000
soak: ros ros2
	@scripts/set-up test
	$(CARGO) build --release --locked --example fake-rig
	scripts/isolated $(PYTHON) -m pytest -q -s tests/ros/hardware/test_soak.py
	scripts/isolated bash -c 'source ros2/setup.bash && python3 -m pytest -q -s tests/ros2/test_soak.py'

lint:
	@scripts/set-up build lint test
	$(CARGO) fmt --check
	$(CARGO) clippy --release --locked --workspace --all-targets -- -D warnings
	$(CARGO) clippy --release --locked --no-default-features -- -D warnings
	RUSTDOCFLAGS="-D warnings" $(CARGO) doc --release --locked --no-deps
	$(TARGET)/lint/bin/ruff check .
	$(TARGET)/lint/bin/ruff format --check .
	$(TARGET)/lint/bin/mypy benches samples scripts/*.py compat/zivid_camera/zivid_camera_node
	$(TARGET)/lint/bin/mypy --no-namespace-packages ros2/slcam/samples $(wildcard ros2/slcam/launch/*.py)
	$(TARGET)/lint/bin/mypy crates/pyslcam/python examples/python
	cd page && npm ci --silent && npm run --silent lint
	shellcheck .ci/run setup.bash ros2/setup.bash ros2/wheels/setup.bash ros2/zivid_camera/zivid_camera \
		$(filter-out %.py,$(wildcard scripts/*)) tests/install/* \
		docker/base-image docker/check-cloud docker/*entrypoint docker/test-image

deb: build
	@scripts/set-up types deb
	debian/rules clean
	debian/rules binary
	debian/rules clean

# These follow `make ros`. They do not build, so that root need not have Rust.
install:
	install -D $(PROGRAM) $(DESTDIR)$(PREFIX)/bin/slcam
	$(COPY) $(DESTDIR)$(ROS_SHARE)/slcam package.xml
	$(COPY) $(DESTDIR)$(ROS_SHARE)/slcam/launch launch/*.launch
	$(COPY) $(DESTDIR)$(ROS_SHARE)/slcam/rviz rviz/*.rviz
	$(COPY) $(DESTDIR)$(ROS_SHARE)/slcam/urdf urdf/*.xacro
	$(COPY) $(DESTDIR)$(ROS_SHARE)/slcam/samples samples/*.yaml samples/*.cpp
	install -t $(DESTDIR)$(ROS_SHARE)/slcam/samples samples/*.py
	$(COPY) $(DESTDIR)$(ROS_SHARE)/slcam/msg msg/*.msg
	$(COPY) $(DESTDIR)$(ROS_SHARE)/slcam/srv srv/*.srv
	ln -sfr $(DESTDIR)$(PREFIX)/bin/slcam $(DESTDIR)$(ROS_SHARE)/slcam/slcam
	$(COPY) $(DESTDIR)$(UDEV_RULES) udev/*.rules
	$(COPY) $(DESTDIR)$(SYSTEMD_UNITS) systemd/*.service
	scripts/ros-types.py slcam $(INSTALLED_TYPES)
	$(call install_cmake_package,slcam)
	install -d $(SHARE)/bash-completion/completions $(SHARE)/zsh/$(ZSH_FOLDER) $(SHARE)/fish/vendor_completions.d
	$(PROGRAM) completions bash >$(SHARE)/bash-completion/completions/slcam
	$(PROGRAM) completions zsh >$(SHARE)/zsh/$(ZSH_FOLDER)/_slcam
	$(PROGRAM) completions fish >$(SHARE)/fish/vendor_completions.d/slcam.fish

install-zivid-camera:
	$(COPY) $(DESTDIR)$(ROS_SHARE)/zivid_camera compat/zivid_camera/package.xml
	$(COPY) $(DESTDIR)$(ROS_SHARE)/zivid_camera/launch compat/zivid_camera/launch/*.launch
	install -t $(DESTDIR)$(ROS_SHARE)/zivid_camera compat/zivid_camera/zivid_camera_node
	scripts/ros-types.py zivid_camera --slcam $(PROGRAM) $(INSTALLED_TYPES)
	$(call install_cmake_package,zivid_camera)
