//! `slcam plan`, `slcam simulate` and its scene files, and the tuning of what they give.

use std::path::Path;

use slcam_core::settings::Settings;
use tempfile::TempDir;

use crate::common::{Outcome, run, slcam};

const RIG: &str = "format: 1
camera: {width: 320, height: 200, pixel_um: 10, focal_mm: 5}
projector: {width: 1280, height: 800, throw_ratio: 1.2, offset_m: [0.15, 0, 0]}
distance_m: 0.8
camera_pose: {position_m: [0, 0, 0.8], rpy_deg: [180, 0, 0]}
";

struct Folder(TempDir);

impl Folder {
    fn with_objects(objects: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("scene.yaml", format!("{RIG}objects: [{objects}]\n"));
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    fn run(&self, line: &str) -> Outcome {
        run(slcam(line.split(' ')).current_dir(&self.0))
    }

    /// The shape and the values.
    fn npy(&self, name: impl AsRef<Path>) -> (Vec<u64>, Vec<f32>) {
        let file = npyz::NpyFile::new(std::fs::File::open(self.0.path().join(name)).unwrap()).unwrap();
        (file.shape().into(), file.into_vec().unwrap())
    }

    fn true_depths_m(&self, recording: &str) -> Vec<f32> {
        self.npy(Path::new(recording).join("truth.npy")).1.chunks(3).map(|point| point[2]).collect()
    }
}

#[test]
fn the_planned_noise_is_what_the_simulated_rig_gives() {
    for task in [
        "400x300x150 --distance-mm 900 --precision-mm 0.3",
        "800x1200x600 --distance-mm 2200 --precision-mm 0.3 --spacing-mm 5 --patterns fast",
        "100x80x30 --distance-mm 300 --precision-mm 0.03 --spacing-mm 0.3 --reflectance 0.15 --patterns shiny",
    ] {
        let folder = Folder::with_objects("");
        let plan = folder.run(&format!("plan --json -o planned.yaml --bin-mm {task}")).expect(0, &[]).stdout;
        let planned_mm =
            serde_json::from_str::<serde_json::Value>(&plan).unwrap()["noise_mm"].as_f64().unwrap();
        folder.run("simulate planned.yaml -o scan").expect(0, &[]);
        folder.run("decode scan --depth z.npy").expect(0, &[]);
        let (truths_m, depths_m) = (folder.true_depths_m("scan"), folder.npy("z.npy").1);
        let floor_m = truths_m.iter().copied().fold(0.0, f32::max);
        let on_floor =
            truths_m.iter().zip(depths_m).filter(|(truth_m, z)| **truth_m > floor_m - 1e-6 && z.is_finite());
        let squares: Vec<_> = on_floor.map(|(truth_m, z)| f64::from(1e3 * (z - truth_m)).powi(2)).collect();
        let measured_mm = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
        println!("{planned_mm:.4} mm planned, {measured_mm:.4} mm over the whole floor: {task}");
        assert!(squares.len() > 20_000 && (planned_mm / measured_mm - 1.0).abs() < 0.3);
    }
}

#[test]
fn a_plan_says_what_it_cannot_do_and_replaces_no_scene() {
    let folder = Folder::with_objects("");
    let plan = |task: &str| folder.run(&format!("plan --bin-mm {task}"));
    plan("600x400x300 --distance-mm 1200 --precision-mm 0.02").expect(0, &["warning: the noise is over"]);
    plan("600x400x300 --distance-mm 1200 --precision-mm 2 --reflectance 0.05")
        .expect(0, &["so dark", "89 ms"]);
    plan("0.6x0.4x0.3 --distance-mm 1.2 --precision-mm 0.2").expect(2, &["distance in mm is 1.2"]);
    plan("2000x400x100 --distance-mm 300 --precision-mm 0.2").expect(2, &["further away"]);
    plan("600x400x300 --distance-mm 1200 --precision-mm nan").expect(2, &["precision"]);
    plan("600x400x300 --distance-mm 1200 --precision-mm 0.5 -o scene.yaml").expect(2, &["exists"]);
}

#[test]
fn a_mesh_in_any_format_and_unit_is_the_box_that_it_describes() {
    let pose = "position_m: [0.01, 0.02, 0.03], rpy_deg: [10, 20, 30]";
    let cuboid = Folder::with_objects(&format!("{{kind: box, size_m: [0.1, 0.1, 0.1], {pose}}}"));
    cuboid.run("simulate scene.yaml -o scan").expect(0, &[]);
    let corner = |index: usize| [1, 2, 4].map(|bit| if index & bit == 0 { -50f32 } else { 50.0 });
    let quads = [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
    let mut obj = String::from("mtllib absent.mtl\r\n");
    (0..8).map(corner).for_each(|[x, y, z]| obj += &format!("v {} {} {}\r\n", x / 10.0, y / 10.0, z / 10.0));
    quads.iter().for_each(|[a, b, c, d]| obj += &format!("f {} {} {} {}\r\n", a + 1, b + 1, c + 1, d + 1));
    let mut stl = [&[0; 80][..], &12u32.to_le_bytes()].concat();
    for [a, b, c] in quads.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]) {
        stl.extend([bytemuck::bytes_of(&[[0.0; 3], corner(a), corner(b), corner(c)]), &[0; 2]].concat());
    }
    for (name, unit, bytes) in [("part.obj", "cm", obj.as_bytes()), ("part.STL", "mm", &stl)] {
        let folder = Folder::with_objects(&format!("{{kind: mesh, file: {name}, unit: {unit}, {pose}}}"));
        folder.write(name, &bytes[..bytes.len() / 8]);
        folder.run("simulate scene.yaml -o scan").expect(2, &[name]);
        folder.write(name, bytes);
        folder.run("simulate scene.yaml -o scan").expect(0, &[]);
        let pairs: Vec<_> =
            folder.true_depths_m("scan").into_iter().zip(cuboid.true_depths_m("scan")).collect();
        assert!(pairs.iter().filter(|(mesh, _)| mesh.is_finite()).count() > 5000);
        assert!(
            pairs
                .iter()
                .all(|(mesh, cuboid)| mesh.is_nan() && cuboid.is_nan() || (mesh - cuboid).abs() < 1e-6)
        );
    }
}

#[test]
fn a_concave_face_keeps_its_notch() {
    let folder = Folder::with_objects("{kind: mesh, file: l.obj, unit: mm}");
    let corners = "v 80 0 0\nv 0 0 0\nv 0 80 0\nv -80 80 0\nv -80 -80 0\nv 80 -80 0\n";
    folder.write(
        "l.obj",
        [b"\xef\xbb\xbf", corners.as_bytes(), b"f 1 2 3 \\\r\n-3 -2 -1 # W\xfcrfel\n"].concat(),
    );
    folder.run("simulate scene.yaml -o scan").expect(0, &[]);
    // Three squares, each 50 pixels wide.
    assert_eq!(
        folder.true_depths_m("scan").iter().filter(|depth_m| depth_m.is_finite()).count(),
        3 * 50 * 50
    );
    for damaged in ["f 1 2 7", "f 1 2 3 0", "f 1 1 1 1", "v nan 0 0\nf 1 2 3 7"] {
        folder.write("l.obj", format!("{corners}{damaged}"));
        folder.run("simulate scene.yaml -o other").expect(2, &["l.obj"]);
    }
}

#[test]
fn each_mistake_in_a_scene_is_named() {
    for (object, words) in [
        ("", "number of objects"),
        ("{kind: cone}", "cone"),
        ("{kind: box, size_m: [60, 40, 20]}", "`objects[0].size_m` is 60; it must be 0.00001 to 10 metres"),
        ("{kind: sphere, radius_m: 0.1, colour: red}", "colour"),
        ("{kind: plane, reflectance: [0.5, 0.5]}", "red, green and blue"),
        ("{kind: plane, position_m: [0, 0, .nan]}", "position_m"),
        ("{kind: plane, frame: tool0}", "under `frames`"),
        ("{kind: mesh, file: absent.stl, unit: mm}", "absent.stl"),
        ("{kind: mesh, file: absent.stl}", "unit"),
    ] {
        let folder = Folder::with_objects(object);
        folder.run("simulate scene.yaml -o scan").expect(2, &[words]);
        assert!(!folder.0.path().join("scan").exists());
    }
    for (from, to) in [
        ("[0.15, 0, 0]", "[150, 0, 0]"),
        ("width: 320", "width: 99999"),
        (
            "distance_m",
            "second_camera: {width: 320, height: 200, pixel_um: 10, focal_mm: 5, offset_m: [-0.1, 0, 0], bit_depth: 12}\ndistance_m",
        ),
        ("distance_m", "rays_per_side: 4000000000\ndistance_m"),
    ] {
        let folder = Folder::with_objects("");
        folder.write("scene.yaml", RIG.replace(from, to) + "objects: [{kind: plane}]");
        folder.run("simulate scene.yaml -o scan").expect(2, &["it must be"]);
    }
    Folder::with_objects("{kind: plane, position_m: [0, 0, 2]}")
        .run("simulate scene.yaml -o scan")
        .expect(0, &["nothing lit"]);
}

#[test]
fn the_assistant_exposes_for_the_region_and_decode_chooses_among_the_acquisitions() {
    let folder = Folder::with_objects(
        "{kind: plane, reflectance: 0.9}, {kind: box, size_m: [0.06, 0.06, 0.05], position_m: [0, 0, 0.025], reflectance: 0.01}",
    );
    let suggested = |region: &str| {
        folder.write("tuned.yaml", format!("format: 1\nSettings: {{RegionOfInterest: {{{region}}}}}"));
        folder
            .run("assistant --simulate scene.yaml --max-capture-time-s 3 --settings tuned.yaml -o tuned.yaml")
            .expect(0, &[]);
        Settings::from_yaml(&std::fs::read_to_string(folder.0.path().join("tuned.yaml")).unwrap()).unwrap()
    };
    let by_box = "Box: {Enabled: yes, PointO: [-99, -99, 760], PointA: [99, -99, 760], PointB: [-99, 99, 760], Extents: [-50, 0]}";
    let [whole, by_depth, by_box] = ["", "Depth: {Enabled: yes, Range: [700, 760]}", by_box].map(suggested);
    assert_eq!([&whole, &by_depth, &by_box].map(|settings| settings.acquisitions.len()), [2, 1, 1]);
    let mut both = Settings::default();
    both.acquisitions = [&whole, &by_depth, &by_box].map(|settings| settings.acquisitions[0]).into();
    folder.write("both.yaml", both.to_yaml());
    folder.run("simulate scene.yaml -o scan --settings both.yaml").expect(0, &[]);
    folder.run("assistant scan -o scan/calibration.yaml").expect(2, &["holds no settings"]);

    let truths_m = folder.true_depths_m("scan");
    let share_of_part = |choice: &str| {
        folder.run(&format!("decode scan --accept-bad --depth z.npy --acquisitions {choice}")).expect(0, &[]);
        let on_part: Vec<_> =
            truths_m.iter().zip(folder.npy("z.npy").1).filter(|(truth_m, _)| **truth_m < 0.751).collect();
        on_part.iter().filter(|(truth_m, z)| (*truth_m - z).abs() < 0.003).count() as f64
            / on_part.len() as f64
    };
    let shares = ["0", "1", "2", "0,1"].map(share_of_part);
    assert!(shares[0] < 0.1 && shares[1..].iter().all(|&share| share > 0.7), "{shares:?} with {both:?}");
    folder.run("decode scan --acquisitions 3").expect(2, &["no acquisition 3"]);
}

#[test]
fn decode_takes_another_calibration_and_writes_depth_snr_and_normals() {
    let folder = Folder::with_objects("{kind: plane}");
    folder.run("simulate scene.yaml -o scan").expect(0, &[]);
    std::fs::rename(folder.0.path().join("scan/calibration.yaml"), folder.0.path().join("other.yaml"))
        .unwrap();
    folder
        .run("decode scan --calibration other.yaml --depth z.png --snr snr.npy --normals n.npy")
        .expect(0, &[]);
    let depth_mm = image::open(folder.0.path().join("z.png")).unwrap().into_luma16();
    assert!(depth_mm[(160, 100)][0].abs_diff(800) <= 1);
    let ((snr_shape, snrs), (normal_shape, normals)) = (folder.npy("snr.npy"), folder.npy("n.npy"));
    assert_eq!((snr_shape, normal_shape), (vec![200, 320], vec![200, 320, 3]));
    assert!(snrs[32_160] > 20.0 && normals[3 * 32_160 + 2] < -0.99);
    folder.run("decode scan --calibration other.yaml --normals n.png").expect(2, &["must end in .npy"]);
    folder.run("decode scan --calibration other.yaml --report other.yaml").expect(2, &["inputs"]);
}
