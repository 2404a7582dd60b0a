//! Parts that can be bought.

use serde::Serialize;

use crate::geometry::Size;

/// The focal lengths in which machine-vision lenses are sold.
pub(super) const FOCAL_LENGTHS_MM: [f64; 9] = [4.0, 6.0, 8.0, 12.0, 16.0, 25.0, 35.0, 50.0, 75.0];
pub(super) const F_NUMBERS: [f64; 7] = [2.0, 2.8, 4.0, 5.6, 8.0, 11.0, 16.0];
pub(super) const PROJECTOR: Size = Size::new(1920, 1080);

/// A mono sensor with a global shutter.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Sensor {
    /// Sony's name for it. Most makers of cameras have a model with each.
    pub name: &'static str,
    /// Its pixels.
    pub size: Size,
    /// The side of one.
    pub pixel_um: f64,
    /// The electrons that fill one.
    pub full_well_electrons: f64,
    /// The noise in the dark.
    pub read_noise_electrons: f64,
}

/// From the fewest pixels to the most.
pub(super) const SENSORS: [Sensor; 5] = [
    Sensor {
        name: "IMX287",
        size: Size::new(720, 540),
        pixel_um: 6.9,
        full_well_electrons: 21_000.0,
        read_noise_electrons: 4.0,
    },
    pregius("IMX273", Size::new(1440, 1080)),
    pregius("IMX392", Size::new(1920, 1200)),
    pregius("IMX264", Size::new(2448, 2048)),
    pregius("IMX304", Size::new(4096, 3000)),
];

const fn pregius(name: &'static str, size: Size) -> Sensor {
    Sensor { name, size, pixel_um: 3.45, full_well_electrons: 10_500.0, read_noise_electrons: 2.5 }
}
