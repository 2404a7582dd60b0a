//! Proposes a rig for a bin: which parts to buy, how to place them, and what to expect.

mod noise;
mod parts;

use std::path::Path;

use nalgebra::{Point3, Vector2};
use serde::Serialize;

pub use self::parts::Sensor;
use self::parts::{F_NUMBERS, FOCAL_LENGTHS_MM, PROJECTOR, SENSORS};
use crate::file::{FileError, Problem, whole_file};
use crate::geometry::Size;
use crate::pattern::PatternSet;
use crate::projector::NamedPatterns;
use crate::rig::simulator::{SceneFile, aimed_from};
use crate::settings::STRAY_LEVELS;

/// The view and the light reach this far beyond the bin, which never stands quite where it should.
const MARGIN: f64 = 1.05;
/// Baselines, in percent of the distance. A shorter one makes depth too sensitive to drift, and a longer one casts
/// long shadows.
const BASELINES_PERCENT: std::ops::RangeInclusive<u32> = 15..=35;
/// Unless it is given, the spacing may be this many times the precision.
const SPACING_PER_PRECISION: f64 = 5.0;
/// The blur that the camera may have at the bin's floor and rim.
const MAX_BLUR_PX: f64 = 2.0;
/// Green light has 4100 photons in a lux second on a square micrometre, and lens and sensor convert half.
const ELECTRONS_PER_LUX_S_UM2: f64 = 2050.0;
const WHITE_LEVEL: f64 = 0.85;
const MID_GREY: f64 = 0.5;
/// What the decoder needs, with a margin for tilted surfaces and the bin's corners.
const MIN_MODULATION: f64 = 2.0 * STRAY_LEVELS / 255.0;
const USB3_BYTES_PER_S: f64 = 350e6;

/// What a rig must do.
#[derive(Clone, Copy, Debug)]
pub struct Task {
    /// The bin's inner length, width and height.
    pub bin_mm: [f64; 3],
    /// From the camera to the bin's floor.
    pub distance_mm: f64,
    /// The most noise in depth, as a standard deviation.
    pub precision_mm: f64,
    /// The most distance between neighbouring points.
    pub spacing_mm: Option<f64>,
    /// The share of light that the parts send back.
    pub reflectance: f64,
    /// The projector's light.
    pub lumens: f64,
    /// What it shows.
    pub patterns: NamedPatterns,
}

/// A proposal. Its figures hold in the middle of the bin's floor.
#[derive(Clone, Debug, Serialize)]
pub struct Plan {
    /// The camera's sensor.
    pub sensor: Sensor,
    /// Its lens.
    pub focal_mm: f64,
    /// The widest aperture that keeps the floor and the rim sharp.
    pub f_number: f64,
    /// The projector's pixels.
    pub projector: Size,
    /// The projector's distance over the width of its image. A lower one lights more than the bin.
    pub throw_ratio: f64,
    /// From the camera to the projector, along the bin's longer side.
    pub baseline_mm: f64,
    /// The angle by which the projector is turned towards the middle of the floor.
    pub angle_deg: f64,
    /// What the camera sees of the floor.
    pub view_mm: [f64; 2],
    /// The distance between neighbouring points.
    pub spacing_mm: f64,
    /// The standard deviation of their depth.
    pub noise_mm: f64,
    /// The length of a part's shadow, over its height.
    pub shadow_per_height: f64,
    /// The width of the floor that a wall shades.
    pub wall_shadow_mm: f64,
    /// The frames of one acquisition.
    pub frames: usize,
    /// The exposure that nearly fills the sensor on a white surface.
    pub exposure_time_us: f64,
    /// One acquisition, with a projector that triggers a USB3 camera.
    pub capture_time_s: f64,
    /// Where it falls short of the task, each with a remedy.
    pub shortfalls: Vec<String>,
    /// A scene file with this rig above the empty bin.
    #[serde(skip)]
    pub scene: String,
}

/// Why there is no proposal.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum PlanError {
    #[error("{name} is {value}; it must be {least} to {most}")]
    Value { name: &'static str, value: f64, least: f64, most: f64 },

    #[error("no usual lens sees this bin from {0} mm; put the rig further away")]
    TooNear(f64),

    #[error(transparent)]
    Scene(#[from] FileError),
}

impl Task {
    /// The rig with the fewest pixels, and then the shortest baseline, that does the task; or else the best one.
    ///
    /// # Errors
    /// If a value is out of range, or the bin is too near for any lens.
    pub fn plan(&self) -> Result<Plan, PlanError> {
        self.check()?;
        let cameras: Vec<_> =
            SENSORS.into_iter().filter_map(|sensor| Some((sensor, self.focal_mm(&sensor)?))).collect();
        let spacing_mm =
            |(sensor, focal_mm): &(Sensor, f64)| self.distance_mm * sensor.pixel_um / 1e3 / focal_mm;
        let wanted_spacing_mm = self.spacing_mm.unwrap_or(SPACING_PER_PRECISION * self.precision_mm);
        let finest = cameras.iter().min_by(|left, right| spacing_mm(left).total_cmp(&spacing_mm(right)));
        let camera = cameras.iter().find(|camera| spacing_mm(camera) <= wanted_spacing_mm).or(finest);
        let &(sensor, focal_mm) = camera.ok_or(PlanError::TooNear(self.distance_mm))?;

        let with_baseline = |percent: u32| {
            self.rig(sensor, focal_mm, (self.distance_mm * f64::from(percent) / 100.0).round())
        };
        let mut plan = with_baseline(*BASELINES_PERCENT.start())?;
        for percent in BASELINES_PERCENT {
            if plan.noise_mm > self.precision_mm {
                plan = with_baseline(percent)?;
            }
        }
        if plan.noise_mm > self.precision_mm {
            let count = (plan.noise_mm / self.precision_mm).powi(2).ceil();
            plan.shortfalls.push(format!(
                "the noise is over {} mm at the longest baseline; come nearer, turn smoothing on, or average {count} acquisitions",
                self.precision_mm
            ));
        }
        if self.spacing_mm.is_some_and(|most_mm| plan.spacing_mm > most_mm) {
            plan.shortfalls.push("no sensor spaces its points so finely; scan the bin in parts".into());
        }
        Ok(plan)
    }

    fn check(&self) -> Result<(), PlanError> {
        let [length_mm, width_mm, height_mm] = self.bin_mm;
        for (name, value, least, most) in [
            ("the distance in mm", self.distance_mm, 100.0, 5000.0),
            ("the bin's length in mm", length_mm, 10.0, 5000.0),
            ("the bin's width in mm", width_mm, 10.0, 5000.0),
            ("the bin's height in mm", height_mm, 1.0, 0.75 * self.distance_mm),
            ("the precision in mm", self.precision_mm, 0.001, 100.0),
            ("the spacing in mm", self.spacing_mm.unwrap_or(1.0), 0.001, 100.0),
            ("the reflectance", self.reflectance, 0.01, 1.0),
            ("the light in lumens", self.lumens, 5.0, 20_000.0),
        ] {
            if !(least..=most).contains(&value) {
                return Err(PlanError::Value { name, value, least, most });
            }
        }
        Ok(())
    }

    /// The bin's longer side, which lies along the image's rows, and its shorter one.
    fn sides_mm(&self) -> Vector2<f64> {
        let [length_mm, width_mm, _] = self.bin_mm;
        Vector2::new(length_mm.max(width_mm), length_mm.min(width_mm))
    }

    fn rim_distance_mm(&self) -> f64 {
        self.distance_mm - self.bin_mm[2]
    }

    /// The longest lens that shows the whole rim.
    fn focal_mm(&self, sensor: &Sensor) -> Option<f64> {
        let sensor_mm = Vector2::new(sensor.size.width, sensor.size.height).cast() * sensor.pixel_um / 1e3;
        let longest_mm = sensor_mm.component_div(&self.sides_mm()).min() * self.rim_distance_mm() / MARGIN;
        FOCAL_LENGTHS_MM.into_iter().rfind(|&focal_mm| focal_mm <= longest_mm)
    }

    /// The highest that lights the whole rim.
    fn throw_ratio(&self, baseline_mm: f64) -> f64 {
        let projector_from_camera = aimed_from(Point3::new(baseline_mm, 0.0, 0.0), self.distance_mm);
        let half_mm = self.sides_mm() * MARGIN / 2.0;
        let aspect = f64::from(PROJECTOR.width) / f64::from(PROJECTOR.height);
        let reaching = |x_mm: f64| {
            let corner = projector_from_camera * Point3::new(x_mm, half_mm.y, self.rim_distance_mm());
            corner.z / (2.0 * corner.x.abs().max(aspect * corner.y.abs()))
        };
        ((reaching(half_mm.x).min(reaching(-half_mm.x)) * 100.0).floor() / 100.0).min(20.0)
    }

    fn rig(&self, sensor: Sensor, focal_mm: f64, baseline_mm: f64) -> Result<Plan, PlanError> {
        let (distance_mm, rim_mm) = (self.distance_mm, self.rim_distance_mm());
        let pixel_mm = sensor.pixel_um / 1e3;
        let throw_ratio = self.throw_ratio(baseline_mm);
        if throw_ratio < 0.2 {
            return Err(PlanError::TooNear(distance_mm));
        }
        // The lens is focused between the floor and the rim.
        let least_f_number =
            focal_mm.powi(2) * (rim_mm.recip() - distance_mm.recip()) / 2.0 / (MAX_BLUR_PX * pixel_mm);
        let f_number = F_NUMBERS.into_iter().find(|&number| number >= least_f_number).unwrap_or(16.0);
        let lit_m2 = (distance_mm / 1e3 / throw_ratio).powi(2) * f64::from(PROJECTOR.height)
            / f64::from(PROJECTOR.width);
        let sensor_lux = self.lumens / lit_m2 / (4.0 * f_number * f_number);
        let electrons_per_s = sensor_lux * sensor.pixel_um.powi(2) * ELECTRONS_PER_LUX_S_UM2;
        let exposure_time_us =
            (WHITE_LEVEL * sensor.full_well_electrons / electrons_per_s * 1e4).ceil().min(1e5) * 100.0;
        let spacing_mm = distance_mm * pixel_mm / focal_mm;
        let mut plan = Plan {
            sensor,
            focal_mm,
            f_number,
            projector: PROJECTOR,
            throw_ratio,
            baseline_mm,
            angle_deg: baseline_mm.atan2(distance_mm).to_degrees(),
            view_mm: [sensor.size.width, sensor.size.height].map(|side| f64::from(side) * spacing_mm),
            spacing_mm,
            noise_mm: f64::NAN,
            shadow_per_height: baseline_mm / distance_mm,
            wall_shadow_mm: (baseline_mm - self.sides_mm().x / 2.0).max(0.0) * self.bin_mm[2] / rim_mm,
            frames: 0,
            exposure_time_us,
            capture_time_s: 0.0,
            shortfalls: Vec::new(),
            scene: String::new(),
        };
        if least_f_number > f_number {
            plan.shortfalls
                .push("no aperture keeps both the floor and the rim sharp; put the rig further away".into());
        }

        // The figures come from the very rig that the scene file describes.
        plan.scene = self.scene(&plan);
        let path = Path::new("the proposed scene");
        let rig = SceneFile::parse(&plan.scene, path)?.rig;
        let patterns = PatternSet::new(PROJECTOR, rig.patterns.clone())
            .map_err(|error| Problem::content(error).at(path))?;
        let fringes = patterns.plans().iter().find_map(|axis| axis.finest_phase());
        let signal = fringes.and_then(|fringes| noise::signal(&rig, &fringes.group, self.reflectance));
        let signal = signal.ok_or(PlanError::TooNear(distance_mm))?;
        plan.noise_mm = 1e3 * signal.depth_noise_m;
        if signal.modulation < MIN_MODULATION {
            plan.shortfalls.push(format!(
                "parts so dark lose their points at this exposure; add an acquisition of about {:.0} ms, which \
                 lengthens the capture and lowers their noise",
                (exposure_time_us / 1e3 * MID_GREY / self.reflectance).ceil()
            ));
        }
        plan.frames = patterns.frame_count();
        plan.capture_time_s =
            plan.frames as f64 * (exposure_time_us / 1e6 + sensor.size.pixels() as f64 / USB3_BYTES_PER_S);
        Ok(plan)
    }

    fn scene(&self, plan: &Plan) -> String {
        let Plan { focal_mm, throw_ratio, exposure_time_us, .. } = plan;
        let Sensor {
            name,
            size: Size { width, height },
            pixel_um,
            full_well_electrons,
            read_noise_electrons,
        } = plan.sensor;
        let Size { width: columns, height: rows } = PROJECTOR;
        let bin_m = [self.sides_mm().x, self.sides_mm().y, self.bin_mm[2]].map(|mm| mm / 1e3);
        let (distance_m, baseline_m) = (self.distance_mm / 1e3, plan.baseline_mm / 1e3);
        let (patterns, reflectance) = (self.patterns.name(), self.reflectance);
        format!(
            "format: 1
camera:    # {name}
  width: {width}
  height: {height}
  pixel_um: {pixel_um}
  focal_mm: {focal_mm}
  full_well_electrons: {full_well_electrons}
  read_noise_electrons: {read_noise_electrons}
projector: {{width: {columns}, height: {rows}, throw_ratio: {throw_ratio}, offset_m: [{baseline_m}, 0, 0]}}
distance_m: {distance_m}
patterns: {patterns}
exposure_time_us: {exposure_time_us}
camera_pose: {{position_m: [0, 0, {distance_m}], rpy_deg: [180, 0, 0]}}
objects:
  - {{kind: bin, size_m: {bin_m:?}, reflectance: {reflectance}}}
"
        )
    }
}

impl Plan {
    /// Writes [`Self::scene`] to a new file. An old one may hold a scene that took work.
    pub fn write_scene(&self, path: &Path) -> Result<(), FileError> {
        if path.exists() {
            return Err(Problem::Write(std::io::ErrorKind::AlreadyExists.into()).at(path));
        }
        whole_file::write(path, |out| out.write_all(self.scene.as_bytes()))
    }
}
