//! Settings files, Zivid's and our own, and what the program does with them.

use std::path::Path;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::json;
use slcam_core::file::FileError;
use slcam_core::frames::RigInfo;
use slcam_core::geometry::Size;
use slcam_core::rig::Camera;
use slcam_core::rig::simulator::{Rig, Scene, Simulator};
use slcam_core::settings::{
    Acquisition, ColourMode, PixelSampling, ReflectionMode, Resampling, Schema, Scope, Settings, Settings2d,
    SettingsFile, ValueType, read_settings,
};

use crate::common::{Saved, read_pcd, run, slcam};

fn read(scope: Scope, bytes: impl AsRef<[u8]>) -> Result<SettingsFile, FileError> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    read_settings(file.path(), scope)
}

/// Its own acquisition is 7 ms at gain 2.
fn rig() -> RigInfo {
    let simulator = Simulator::new(Rig::with_camera(Size::new(8, 8)), Scene::demo()).unwrap();
    let exposure = Acquisition::new(std::time::Duration::from_millis(7), 2.0, 1.0);
    RigInfo { acquisitions: vec![exposure], ..simulator.rig_info().clone() }
}

#[track_caller]
fn zivid(version: u32, tree: &str) -> Settings {
    let text = format!("__version__:\n  serializer: 1\n  data: {version}\nSettings: {{{tree}}}");
    read(Scope::ThreeD, text).unwrap().settings(&rig().acquisitions).unwrap()
}

fn changed(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    change(&mut settings);
    settings
}

fn acquisition(exposure_time_us: i32, gain: f64, brightness: f64) -> Acquisition {
    let mut acquisition = Acquisition::default();
    acquisition.exposure_time_us = exposure_time_us;
    acquisition.gain = gain;
    acquisition.brightness = brightness;
    acquisition
}

#[test]
fn data_version_8_with_values_left_to_the_rig() {
    let settings = zivid(
        8,
        "Acquisitions: [
           Acquisition: {Aperture: 5.66, Brightness: 3, ExposureTime: 100000, Gain: 16},
           Acquisition: {Aperture: __not_set__, Brightness: 0.5, ExposureTime: __not_set__, Gain: __not_set__}],
         Experimental: {Engine: phase},
         Processing: {
           Color: {Balance: {Blue: 8, Green: __not_set__, Red: 2}, Gamma: 0.25,
                   Experimental: {ToneMapping: {Enabled: always}}},
           Filters: {
             Experimental: {ContrastDistortion: {Correction: {Enabled: no, Strength: 0.3},
                                                 Removal: {Enabled: yes, Threshold: 0.2}}},
             Noise: {Removal: {Enabled: __not_set__, Threshold: 3}},
             Outlier: {Removal: {Enabled: no, Threshold: 14}},
             Reflection: {Removal: {Enabled: yes}},
             Smoothing: {Gaussian: {Enabled: yes, Sigma: 5}}}}",
    );
    let expected = changed(|settings| {
        settings.acquisitions = vec![acquisition(100_000, 16.0, 3.0), acquisition(7000, 2.0, 0.5)];
        settings.colour_balance = [2.0, 1.0, 8.0];
        settings.colour_gamma = 0.25;
        settings.colour_mode = ColourMode::ToneMapping;
        settings.edge_removal = true;
        settings.edge_tolerance_px = 0.2;
        settings.min_snr = 3.0;
        settings.outlier_removal = false;
        settings.outlier_distance_mm = 14.0;
        settings.reflection_removal = true;
        settings.smoothing = true;
        settings.smoothing_sigma_px = 5.0;
    });
    assert_eq!(settings, expected);
    let ten =
        "Diagnostics: {Enabled: no}, Processing: {Color: {Experimental: {ToneMapping: {Enabled: hdrOnly}}}}";
    assert_eq!(zivid(10, ten).colour_mode, ColourMode::Automatic);
}

#[test]
fn data_version_17_and_the_later_spellings_agree() {
    let both = "Cluster: {Removal: {Enabled: yes, MaxNeighborDistance: 10, MinArea: 1500}}";
    let holes = "{Enabled: yes, HoleSize: 1, Strictness: 4}";
    let region = "RegionOfInterest: {
        Box: {Enabled: yes, Extents: [-2, 200.5], PointO: [1, 2, 3], PointA: [4, 5, 7], PointB: [-8, 9, 10]},
        Depth: {Enabled: yes, Range: [800, 2000]}}";
    let old = zivid(
        17,
        &format!(
            "{region}, Processing: {{Filters: {{{both}, Experimental: {{HoleFilling: {holes}}},
             Reflection: {{Removal: {{Experimental: {{Mode: local}}}}}}}}}}"
        ),
    );
    let mut expected = changed(|settings| {
        settings.cluster_removal = true;
        settings.cluster_distance_mm = 10.0;
        settings.cluster_min_area_mm2 = 1500.0;
        settings.hole_repair = true;
        settings.hole_size = 1.0;
        settings.hole_strictness = 4;
        settings.box_crop = true;
        settings.box_extents_mm = [-2.0, 200.5];
        settings.box_origin_mm = [1.0, 2.0, 3.0];
        settings.box_a_mm = [4.0, 5.0, 7.0];
        settings.box_b_mm = [-8.0, 9.0, 10.0];
        settings.depth_crop = true;
        settings.depth_range_mm = [800.0, 2000.0];
        settings.reflection_mode = ReflectionMode::Local;
    });
    assert_eq!(old, expected);

    expected.pixel_sampling = PixelSampling::By4x4;
    expected.resampling = Resampling::Upsample2x2;
    for resampling in ["{Mode: upsample2x2}", "upsample2x2"] {
        let tree = format!(
            "{region}, Engine: omni, Color: __not_set__, Sampling: {{Color: rgb, Pixel: redSubsample4x4}},
             Processing: {{Resampling: {resampling}, Filters: {{{both}, Hole: {{Repair: {holes}}},
             Reflection: {{Removal: {{Mode: local}}}}}}}}"
        );
        assert_eq!(zivid(24, &tree), expected);
    }
}

#[test]
fn a_2d_file_as_windows_saves_it() {
    let text = "\u{feff}__version__: {serializer: 1, data: 3}\r\nSettings2D:\r\n  Acquisitions:\r\n    - Acquisition:\r\n        \
                Gain: 3.5\r\n  Processing: {Color: {Balance: {Green: 1.5}, Gamma: 0.85}}\r\n";
    let mut expected = Settings2d::default();
    expected.acquisition = Some(acquisition(7000, 3.5, 1.0));
    expected.colour_balance[1] = 1.5;
    expected.colour_gamma = 0.85;
    for bytes in [text.into(), text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()] {
        assert_eq!(read(Scope::TwoD, bytes).unwrap().settings_2d(&rig().acquisitions).unwrap(), expected);
    }
    assert!(read(Scope::ThreeD, text).unwrap_err().to_string().contains("no key `Settings`"));
}

#[test]
fn each_mistake_is_named() {
    let eleven = format!("Acquisitions: [{}]", "Acquisition: {}, ".repeat(11));
    for (tree, words) in [
        ("Processing: {Colour: {Gamma: 1}}", "`Processing.Colour.Gamma` is no setting"),
        ("Procesing: __not_set__", "`Procesing` is no setting"),
        ("Processing: 3", "a map of settings"),
        ("Processing: {Color: {Gamma: 9}}", "`Processing.Color.Gamma` is 9; it must be 0.1 to 4"),
        ("Processing: {Color: {Gamma: .nan}}", "`Processing.Color.Gamma`"),
        ("Processing: {Color: {Gamma: '0,8'}}", "is the text \"0,8\""),
        ("Sampling: {Pixel: by3x3}", "by2x2, by4x4"),
        ("Diagnostics: {Enabled: maybe}", "yes or no"),
        ("Engine: phase, Experimental: {Engine: stripe}", "`Engine` is given twice"),
        ("Acquisitions: []", "one or more"),
        ("Acquisitions: [{Gain: 2}]", "- Acquisition:"),
        ("Acquisitions: [Acquisition: {ExposureTime: 0.01}]", "a whole number"),
        ("Acquisitions: [Acquisition: {Enabled: no}]", "`Enabled` is no setting"),
        (&eleven, "11 acquisitions"),
        ("RegionOfInterest: {Box: {PointA: [1, 2]}}", "a list of 3 numbers"),
        ("RegionOfInterest: {Box: {Enabled: yes, PointA: [1, 2, 3], PointB: [2, 4, 6]}}", "no volume"),
        ("RegionOfInterest: {Box: {CameraOrientation: [0, 0, 0, 0]}}", "a quaternion"),
        ("RegionOfInterest: {Depth: {Range: [900, 300]}}", "rising order"),
    ] {
        let error = read(Scope::ThreeD, format!("format: 1\nSettings: {{{tree}}}")).unwrap_err().to_string();
        assert!(error.contains(words), "{tree}: {error}");
    }
    for (text, words) in [
        ("Settings: {}", "format: 1"),
        ("format: 3\nSettings: {New: 1}", "upgrade"),
        ("format: 1\nSettings: {}\nGain: 2", "`Gain` is no setting"),
    ] {
        let error = read(Scope::ThreeD, text).unwrap_err().to_string();
        assert!(error.contains(words), "{text}: {error}");
    }
}

#[test]
fn a_region_in_metres_is_refused() {
    for region in [
        "Depth: {Enabled: yes, Range: [0.5, 0.9]}",
        "Box: {Enabled: yes, PointO: [0, 0, 0.8], PointA: [0.3, 0, 0.8], PointB: [0, 0.2, 0.8]}",
        "Box: {Enabled: yes, PointO: [500, 0, 0], PointA: [800, 0, 0], PointB: [500, 200, 0], \
         CameraPosition: [0.65, 0.1, 0.9], CameraOrientation: [1, 0, 0, 0]}",
    ] {
        let file = read(Scope::ThreeD, format!("format: 1\nSettings: {{RegionOfInterest: {{{region}}}}}"));
        assert!(file.unwrap_err().to_string().contains("looks like metres"), "{region}");
    }
}

#[test]
fn settings_made_in_code_are_checked_too() {
    Settings::default().check().unwrap();
    for settings in [
        changed(|settings| settings.min_snr = f64::NAN),
        changed(|settings| settings.box_a_mm[1] = f64::INFINITY),
        changed(|settings| settings.hole_strictness = 5),
        changed(|settings| settings.box_crop = true),
        changed(|settings| settings.acquisitions = vec![Acquisition::default(); 11]),
        changed(|settings| settings.acquisitions = vec![acquisition(0, 1.0, 1.0)]),
    ] {
        assert!(settings.check().is_err(), "{settings:?}");
    }
    let mut settings_2d = Settings2d::default();
    settings_2d.acquisition = Some(acquisition(1000, f64::NAN, 1.0));
    assert!(settings_2d.check().unwrap_err().to_string().contains("`Gain` is NaN"));
}

#[test]
fn a_region_in_metres_is_refused_in_code_too() {
    let in_metres = changed(|settings| {
        settings.depth_crop = true;
        settings.depth_range_mm = [0.5, 0.9];
    });
    assert!(in_metres.check().unwrap_err().to_string().contains("looks like metres"));
}

#[test]
fn settings_are_read_and_set_by_key() {
    let mut settings = Settings::default();
    for setting in Settings::schema() {
        assert_eq!(settings.get(&setting.key).unwrap(), setting.default, "{}", setting.key);
    }
    settings.set("Processing.Color.Balance.Green", &json!(2)).unwrap();
    settings.set("Sampling.Pixel", &json!("by2x2")).unwrap();
    settings.set("RegionOfInterest.Box.PointA", &json!([1, 2, 3])).unwrap();
    settings.set("Engine", &json!("omni")).unwrap();
    for (key, value, words) in [
        ("Processing.Color.Gamma", json!(9), "0.1 to 4"),
        ("RegionOfInterest.Box.PointA", json!([4, 5, "six"]), "the text"),
        ("Experimental.Engine", json!("omni"), "is no setting"),
    ] {
        let error = settings.set(key, &value).unwrap_err().to_string();
        assert!(error.contains(words), "{key}: {error}");
    }
    let expected = changed(|settings| {
        settings.colour_balance[1] = 2.0;
        settings.pixel_sampling = PixelSampling::By2x2;
        settings.box_a_mm = [1.0, 2.0, 3.0];
    });
    assert_eq!(settings, expected);
    assert_eq!(settings.get("RegionOfInterest.Box.PointA").unwrap(), json!([1.0, 2.0, 3.0]));
}

/// Every value is random within its range, and each list is in rising order.
fn random_values<T: Schema>(random: &mut Xoshiro256PlusPlus) -> T {
    let mut fields = T::default();
    for setting in T::schema() {
        let mut numbers = Vec::new();
        for _ in 0..setting.elements.len().max(1) {
            let number = random.random_range(setting.range.clone());
            numbers.push(if setting.value_type == ValueType::Float { number } else { number.round() });
        }
        numbers.sort_by(f64::total_cmp);
        fields.set(&setting.key, &setting.to_value(&numbers)).unwrap();
    }
    fields
}

#[test]
fn any_settings_come_back_from_their_yaml() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for count in (0..=Settings::MAX_ACQUISITIONS).cycle().take(55) {
        let mut settings: Settings = random_values(&mut random);
        settings.acquisitions = (0..count).map(|_| random_values(&mut random)).collect();
        assert_eq!(Settings::from_yaml(&settings.to_yaml()).unwrap(), settings);

        let mut settings_2d: Settings2d = random_values(&mut random);
        settings_2d.acquisition = settings.acquisitions.first().copied();
        assert_eq!(Settings2d::from_yaml(&settings_2d.to_yaml()).unwrap(), settings_2d);
    }
    let extreme = changed(|settings| {
        settings.acquisitions = vec![Acquisition::default()];
        settings.box_origin_mm = [1e-300, -1e9, 1e-7];
    });
    assert_eq!(Settings::from_yaml(&extreme.to_yaml()).unwrap(), extreme);
}

#[test]
fn a_group_of_an_older_version_may_be_left_unset() {
    let tree = "Experimental: __not_set__, Processing: {Filters: {Experimental: {HoleFilling: {}}}}";
    assert_eq!(zivid(17, tree), Settings::default());
}

#[test]
fn the_printed_defaults_load_as_the_defaults_and_the_manual_is_current() {
    let printed = |format| run(&mut slcam(["settings", "--format", format])).expect(0, &[]).stdout;
    let file = read(Scope::ThreeD, printed("yaml")).unwrap();
    assert_eq!(
        (file.settings(&rig().acquisitions).unwrap(), file.warnings().len()),
        (Settings::default(), 0)
    );
    let file = read(Scope::TwoD, printed("yaml-2d")).unwrap();
    assert_eq!(file.settings_2d(&rig().acquisitions).unwrap(), Settings2d::default());

    let page =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/settings.md")).unwrap();
    assert!(
        page.ends_with(&printed("markdown")),
        "replace the tables in docs/settings.md with the output of `slcam settings --format markdown`"
    );
}

#[test]
fn decode_applies_a_file_warns_once_and_raw_overrules_only_its_filters() {
    let saved = Saved::small();
    let text = "format: 1\nSettings:
      Acquisitions: [Acquisition: {Aperture: 4}, Acquisition: {Aperture: 8}]
      Processing: {Filters: {Noise: {Removal: {Threshold: 1000}}}, Resampling: {Mode: upsample2x2}}
      RegionOfInterest: {Depth: {Enabled: yes, Range: [0, 800]}}";
    std::fs::write(saved.path("s.yml"), text).unwrap();
    let decode = |more: &[&str]| {
        let outcome =
            run(saved.decode().args(["--settings", "s.yml"]).args(more)).expect(0, &["beyond the sensor"]);
        assert_eq!(outcome.stderr.matches("`Aperture`").count(), 1, "{}", outcome.stderr);
        read_pcd(&saved.path("cloud.pcd")).into_iter().filter(|point| point.is_valid()).collect::<Vec<_>>()
    };
    assert_eq!(decode(&["--accept-bad"]).len(), 0);
    let raw = decode(&["--raw"]);
    assert!(raw.len() > 1000 && raw.iter().all(|point| point.position_m[2] <= 0.8), "{} points", raw.len());

    for command in [&["demo"][..], &["bench"], &["decode", "."], &["record", "new"]] {
        let mut command = slcam(command);
        run(command.args(["--settings", "none.yml"]).current_dir(&saved.folder)).expect(2, &["none.yml"]);
    }
}

#[test]
fn acquisitions_that_differ_in_aperture_differ_in_time() {
    let text = "format: 1\nSettings: {Acquisitions: [Acquisition: {Aperture: 8, ExposureTime: 8000}, \
                Acquisition: {Aperture: 4, ExposureTime: 8000}, Acquisition: {ExposureTime: 500}]}";
    let acquisitions = Settings::from_yaml(text).unwrap().acquisitions;
    assert_eq!(acquisitions, [2000, 8000, 500].map(|time_us| acquisition(time_us, 1.0, 1.0)));
}
