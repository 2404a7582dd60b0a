//! One camera's frames in a NumPy array.

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;
use slcam_core::frames::{FrameLayout, Frames};
use slcam_core::geometry::Size;

use crate::errors::{Failure, refuse};

/// The array, in C's order and the machine's byte order, with the layout that it implies.
pub struct FrameArray<'py> {
    pub layout: FrameLayout,
    name: &'static str,
    bit_depth: Option<u32>,
    bytes: PyReadonlyArrayDyn<'py, u8>,
}

/// The same, for work that runs without the interpreter.
pub struct Samples<'a> {
    layout: FrameLayout,
    name: &'static str,
    bit_depth: Option<u32>,
    bytes: &'a [u8],
}

impl<'py> FrameArray<'py> {
    pub fn new(
        name: &'static str,
        value: &Bound<'py, PyAny>,
        count: usize,
        bit_depth: Option<u32>,
    ) -> PyResult<Self> {
        let numpy = value.py().import("numpy")?;
        let array =
            numpy.call_method1("asarray", (value,)).map_err(|error| refuse(format!("`{name}`: {error}")))?;
        let (shape, dtype) = (array.cast::<PyUntypedArray>()?.shape().to_vec(), array.getattr("dtype")?);
        let kind: String = dtype.getattr("name")?.extract()?;
        let stored_bits = match kind.as_str() {
            "uint8" => 8,
            "uint16" => 16,
            _ => {
                return Err(refuse(format!(
                    "`{name}` holds {dtype}; it must hold the camera's uint8 or uint16"
                )));
            }
        };
        let (acquisitions, height, width) = match shape[..] {
            [frames, height, width] if frames == count => (1, height, width),
            [acquisitions, frames, height, width] if frames == count && width > 4 => {
                (acquisitions, height, width)
            }
            _ => {
                return Err(refuse(format!(
                    "`{name}` has the shape {shape:?}; the patterns need {count} grey frames: [{count}, height, width], \
                     or [acquisitions, {count}, height, width] for HDR"
                )));
            }
        };
        if let Some(bits) = bit_depth.filter(|bits| !(stored_bits - 7..=stored_bits).contains(bits)) {
            return Err(refuse(format!(
                "`bit_depth` is {bits}; in {kind} it must be {} to {stored_bits}",
                stored_bits - 7
            )));
        }
        let [width, height] = [width, height].map(|side| side.try_into().unwrap_or(u32::MAX));
        let layout = FrameLayout {
            size: Size::new(width, height),
            bit_depth: bit_depth.unwrap_or(stored_bits),
            frames: count,
            acquisitions,
            colour: false,
            second_size: None,
        };
        // This copies only an array that is strided, or has the other byte order.
        let packed = numpy.call_method1("require", (array, kind, "CA"))?;
        let bytes = packed
            .call_method1("view", (u8::get_dtype(value.py()),))?
            .cast_into::<PyArrayDyn<u8>>()?
            .try_readonly()?;
        Ok(Self { layout, name, bit_depth, bytes })
    }

    pub fn samples(&self) -> PyResult<Samples<'_>> {
        Ok(Samples {
            layout: self.layout,
            name: self.name,
            bit_depth: self.bit_depth,
            bytes: self.bytes.as_slice()?,
        })
    }
}

impl Samples<'_> {
    pub fn copy_to(&self, frames: &mut Frames) -> Result<(), Failure> {
        self.check_bits()?;
        let length = self.layout.size.pixels() * self.layout.sample_bytes();
        let mut planes: Vec<_> = frames.planes().collect();
        planes
            .par_iter_mut()
            .zip(self.bytes.par_chunks(length))
            .for_each(|(to, from)| to.bytes_mut().copy_from_slice(from));
        Ok(())
    }

    pub fn are_copy_of(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }

    fn check_bits(&self) -> Result<(), Failure> {
        let name = self.name;
        let highest = match self.layout.bit_depth {
            8 => return Ok(()),
            ..8 => self.bytes.par_iter().max().map(|&it| it.into()),
            _ => bytemuck::cast_slice::<u8, u16>(self.bytes)
                .par_chunks(1 << 16)
                .map(|part| part.iter().copied().fold(0, u16::max))
                .max(),
        };
        let highest = highest.unwrap_or_default();
        match (self.bit_depth, FrameLayout::likely_bit_depth(highest)) {
            (Some(bits), _) if highest > self.layout.full_scale() => {
                Err(Failure::Input(format!("`bit_depth` is {bits}, but `{name}` holds the value {highest}")))
            }
            (None, Some(bits)) => Err(Failure::Input(format!(
                "no value in `{name}` is above {highest}, so they are probably {bits}-bit data; give `bit_depth={bits}`, \
                 or `bit_depth=16` if the scene really is that dark"
            ))),
            _ => Ok(()),
        }
    }
}
