use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use slcam_core::Error;
use slcam_core::plan::{Plan, Task};
use slcam_core::projector::NamedPatterns;

use super::screen::{show, show_json};

/// Proposes a rig for a bin, and says what to expect of it
#[derive(clap::Args)]
pub struct Arguments {
    /// The bin's inner length, width and height, such as 600x400x300
    #[arg(long, value_name = "LxWxH", value_parser = sides)]
    bin_mm: [f64; 3],
    /// From the camera to the bin's floor
    #[arg(long, value_name = "MM")]
    distance_mm: f64,
    /// The most noise in depth, as a standard deviation
    #[arg(long, value_name = "MM")]
    precision_mm: f64,
    /// The most distance between neighbouring points [default: five times the precision]
    #[arg(long, value_name = "MM")]
    spacing_mm: Option<f64>,
    /// The share of light that the parts send back: 0.05 for black plastic, 0.9 for paper
    #[arg(long, value_name = "SHARE", default_value_t = 0.5)]
    reflectance: f64,
    /// The projector's light
    #[arg(long, default_value_t = 200.0)]
    lumens: f64,
    /// The set of patterns
    #[arg(long, value_name = "NAME", value_parser = pattern_sets(), default_value = "precise")]
    patterns: NamedPatterns,
    /// Write a new scene file with this rig, for `slcam simulate`
    #[arg(short, long, value_name = "SCENE.yaml")]
    output: Option<PathBuf>,
    /// Print the proposal as JSON
    #[arg(long)]
    json: bool,
}

fn sides(text: &str) -> Result<[f64; 3], &'static str> {
    match text.split(['x', 'X', '×', ',']).map(|side| side.trim().parse()).collect::<Vec<_>>()[..] {
        [Ok(length), Ok(width), Ok(height)] => Ok([length, width, height]),
        _ => Err("it must be three numbers with an x between them"),
    }
}

fn pattern_sets() -> impl TypedValueParser<Value = NamedPatterns> {
    let named =
        |name: String| NamedPatterns::ALL.into_iter().find(|set| set.name() == name).unwrap_or_default();
    PossibleValuesParser::new(NamedPatterns::ALL.map(NamedPatterns::name)).map(named)
}

pub fn run(arguments: &Arguments) -> Result<(), Error> {
    let &Arguments { bin_mm, distance_mm, precision_mm, spacing_mm, reflectance, lumens, patterns, .. } =
        arguments;
    let plan =
        Task { bin_mm, distance_mm, precision_mm, spacing_mm, reflectance, lumens, patterns }.plan()?;
    if arguments.json {
        show_json(&plan)
    } else {
        show(describe(&plan, arguments))
    }
    plan.shortfalls.iter().for_each(|shortfall| log::warn!("{shortfall}"));
    if let Some(path) = &arguments.output {
        plan.write_scene(path)?;
        log::info!("wrote {}", path.display());
    }
    Ok(())
}

fn describe(plan: &Plan, Arguments { reflectance, lumens, .. }: &Arguments) -> String {
    let Plan { sensor, view_mm: [view_length_mm, view_width_mm], .. } = plan;
    let wall = match plan.wall_shadow_mm {
        0.0 => "the walls cast none".into(),
        width_mm => format!("one wall shades {width_mm:.0} mm of the floor"),
    };
    [
        format!(
            "camera     {} pixels of {} um, such as Sony's {}",
            sensor.size, sensor.pixel_um, sensor.name
        ),
        format!(
            "lens       {} mm at f/{}; it sees {view_length_mm:.0} x {view_width_mm:.0} mm of the floor",
            plan.focal_mm, plan.f_number
        ),
        format!(
            "projector  {} pixels and {lumens} lumens, with a throw ratio of at most {}",
            plan.projector, plan.throw_ratio
        ),
        format!(
            "baseline   {} mm along the bin, with the projector turned in by {:.0} degrees",
            plan.baseline_mm, plan.angle_deg
        ),
        format!("spacing    {:.2} mm between points", plan.spacing_mm),
        format!(
            "noise      {:.3} mm in depth, on matt parts with a reflectance of {reflectance}",
            plan.noise_mm
        ),
        format!("shadows    {:.2} times a part's height; {wall}", plan.shadow_per_height),
        format!(
            "capture    {:.2} s with a DLP: {} frames of {} ms",
            plan.capture_time_s,
            plan.frames,
            plan.exposure_time_us / 1e3
        ),
    ]
    .join("\n")
}
