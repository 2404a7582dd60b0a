//! A context and a queue on one device: building kernels and launching them.

use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::error_codes::{ClError, error_text};
use opencl3::types::cl_mem;
use opencl3::{context::Context, event::Event, kernel::Kernel, program::Program};

use super::error::During;
use super::handle::Handle;
use super::memory::DeviceBuffer;
use super::{ComputeOptions, DeviceInfo, DeviceKind, Fault, Tuning, guard};

/// Enough to fill a GPU's multiprocessor, and to make a CPU's cost for each group vanish.
const PREFERRED_GROUP_ITEMS: usize = 256;

pub(crate) struct Session {
    pub device: DeviceInfo,
    pub tuning: Tuning,
    pub(super) queue: Handle<CommandQueue>,
    pub(super) context: Handle<Context>,
    options: ComputeOptions,
}

/// A kernel, with the work-group size that it and the device allow.
pub(super) struct Launcher {
    kernel: Handle<Kernel>,
    group_items: usize,
}

pub(super) enum Argument<'a> {
    /// `None` is a null pointer.
    Buffer(Option<&'a DeviceBuffer>),
    Float(f32),
}

/// A command in the queue.
pub(super) struct Command {
    event: Handle<Event>,
    call: &'static str,
}

impl Session {
    pub fn open(device: &DeviceInfo, options: &ComputeOptions) -> Result<Arc<Self>, Fault> {
        guard::run("making the context and queue", &device.index.to_string(), options.build_timeout, || {
            let context = Handle::from(Context::from_device(&device.device()).during("clCreateContext")?);
            let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
                .during("clCreateCommandQueue")?;
            let natural = if device.kind == DeviceKind::Cpu { Tuning::Cpu } else { Tuning::Gpu };
            Ok(Arc::new(Self {
                device: device.clone(),
                tuning: options.tuning.unwrap_or(natural),
                queue: queue.into(),
                context,
                options: options.clone(),
            }))
        })
    }

    /// Runs a step in which the driver may compile.
    pub(super) fn guarded<T>(
        &self,
        step: &'static str,
        work: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        guard::run(step, &self.device.index.to_string(), self.options.build_timeout, work)
    }

    pub(super) fn build(&self, source: &str) -> Result<Handle<Program>, Fault> {
        let mut program = Handle::from(
            Program::create_from_source(&self.context, source).during("clCreateProgramWithSource")?,
        );
        let device = self.device.device().id();
        match program.build(&[device], &self.options.all_build_options()) {
            Ok(()) => Ok(program),
            Err(ClError(code)) => {
                let log = program.get_build_log(device).unwrap_or_default();
                let log = log.trim_matches(|c: char| c.is_whitespace() || c == '\0').into();
                Err(Fault::Build { error: error_text(code), code, log })
            }
        }
    }

    pub(super) fn launcher(&self, program: &Program, name: &str) -> Result<Launcher, Fault> {
        let kernel = Handle::from(Kernel::create(program, name).during("clCreateKernel")?);
        let device = self.device.device();
        let limits = [
            kernel.get_work_group_size(device.id()).during("clGetKernelWorkGroupInfo")?,
            device.max_work_group_size().during("clGetDeviceInfo")?,
            device.max_work_item_sizes().during("clGetDeviceInfo")?.first().copied().unwrap_or(1),
        ];
        Ok(Launcher {
            kernel,
            group_items: limits.into_iter().fold(PREFERRED_GROUP_ITEMS, usize::min).max(1),
        })
    }

    /// Queues a kernel over `pixels`, rounded up to whole work-groups.
    ///
    /// # Safety
    /// `arguments` must be the kernel's, and each buffer as large as the kernel takes it to be.
    pub(super) unsafe fn launch(
        &self,
        launcher: &Launcher,
        pixels: usize,
        arguments: &[Argument],
    ) -> Result<Command, Fault> {
        for (index, argument) in (0..).zip(arguments) {
            // SAFETY: the caller vouches for the argument's type.
            unsafe {
                match argument {
                    Argument::Buffer(buffer) => launcher
                        .kernel
                        .set_arg::<cl_mem>(index, &buffer.map_or(ptr::null_mut(), DeviceBuffer::id)),
                    Argument::Float(value) => launcher.kernel.set_arg(index, value),
                }
            }
            .during("clSetKernelArg")?;
        }
        let items = pixels.div_ceil(self.tuning.lanes()).next_multiple_of(launcher.group_items);
        // SAFETY: both sizes have the one dimension stated, and the caller vouches for the buffers.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(
                launcher.kernel.get(),
                1,
                ptr::null(),
                &items,
                &launcher.group_items,
                &[],
            )
        };
        Command::new(event, "clEnqueueNDRangeKernel")
    }

    pub(super) fn flush(&self) -> Result<(), Fault> {
        self.queue.flush().during("clFlush")
    }

    pub(super) fn finish(&self) -> Result<(), Fault> {
        self.queue.finish().during("clFinish")
    }

    /// Builds and runs the least possible kernel. If that fails, the fault is not in ours.
    pub fn run_trivial_kernel(&self) -> Result<(), Fault> {
        self.guarded("building a trivial kernel", || {
            let program =
                self.build("__kernel void trivial(__global int *out) { if (!get_global_id(0)) *out = 1; }")?;
            let out = DeviceBuffer::new(self, size_of::<i32>())?;
            // SAFETY: the kernel takes one buffer, and writes one int.
            let command = unsafe {
                self.launch(&self.launcher(&program, "trivial")?, 1, &[Argument::Buffer(Some(&out))])
            }?;
            self.finish()?;
            command.time().map(drop)
        })
    }
}

impl Command {
    pub fn new(event: Result<Event, ClError>, call: &'static str) -> Result<Self, Fault> {
        Ok(Self { event: event.during(call)?.into(), call })
    }

    /// How long a finished command took, or how it failed: `clFinish` need not tell.
    pub fn time(&self) -> Result<Duration, Fault> {
        let status = self.event.command_execution_status().during("clGetEventInfo")?.0;
        if status < 0 {
            return Err(Fault::call(self.call, status));
        }
        let [start, end] = [self.event.profiling_command_start(), self.event.profiling_command_end()];
        Ok(Duration::from_nanos(end.unwrap_or(0).saturating_sub(start.unwrap_or(u64::MAX))))
    }
}
