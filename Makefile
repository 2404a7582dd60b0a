# Each target first installs whatever it lacks (see scripts/set-up).

PREFIX ?= /usr/local
# Debian's ROS searches /usr/share by itself.
ROS_SHARE ?= /usr/share
TARGET := $(or $(CARGO_TARGET_DIR),target)
# ROS's Python packages belong to the system's interpreter, whatever is first on PATH.
PYTHON := /usr/bin/python3
CARGO := scripts/cargo

.PHONY: build demo ros test lint install

# The link is what roslaunch finds in this package.
build:
	@scripts/set-up build
	$(CARGO) build --release --locked
	ln -sf $(TARGET)/release/slcam slcam

demo: build
	@scripts/set-up opencl
	./slcam demo

ros: build
	@scripts/set-up opencl ros types
	scripts/ros-types.py slcam --python python --include include
	scripts/ros-types.py zivid_camera --python compat/python --include compat/include

test: ros
	@scripts/set-up test
	$(CARGO) test --release --locked
	$(CARGO) build --release --locked --example fake-rig
	scripts/isolated $(PYTHON) -m pytest -q tests/ros

lint:
	@scripts/set-up build lint test
	$(CARGO) fmt --check
	$(CARGO) clippy --release --locked --all-targets -- -D warnings
	$(CARGO) clippy --release --locked --no-default-features -- -D warnings
	$(TARGET)/lint/bin/ruff check .
	$(TARGET)/lint/bin/ruff format --check .
	$(TARGET)/lint/bin/mypy benches samples scripts/*.py compat/zivid_camera/zivid_camera_node
	shellcheck .ci/run setup.bash $(filter-out %.py,$(wildcard scripts/*)) docker/test-image docker/check-cloud

# Follows `make ros`. It does not build, so that root need not have Rust.
install:
	install -D $(TARGET)/release/slcam $(DESTDIR)$(PREFIX)/bin/slcam
	install -D -m 644 -t $(DESTDIR)$(ROS_SHARE)/slcam package.xml
	install -D -m 644 -t $(DESTDIR)$(ROS_SHARE)/slcam/launch launch/*.launch
	install -D -m 644 -t $(DESTDIR)$(ROS_SHARE)/slcam/rviz rviz/*.rviz
	ln -sf $(PREFIX)/bin/slcam $(DESTDIR)$(ROS_SHARE)/slcam/slcam
	install -D -m 644 -t $(DESTDIR)/etc/udev/rules.d udev/*.rules
	scripts/ros-types.py slcam --python $(DESTDIR)/usr/lib/python3/dist-packages
