//! Sampling, regions of interest, normals and counts, and that bands and tunings change nothing.

use nalgebra::{Isometry3, Point2, Point3, Vector3};
use slcam_core::cloud::{Output, Point};
use slcam_core::compute::WorkLayout;
use slcam_core::geometry::Size;
use slcam_core::rig::simulator::{Rig, Scene, Shape};
use slcam_core::settings::{PixelSampling, Resampling, Settings};

use crate::scenes::{Scan, block, count, matt, narrow_rig, wall};

const EVERYTHING: [Output; 6] =
    [Output::Points, Output::Normals, Output::Depth, Output::Colour, Output::Snr, Output::ValidPoints];

fn position(point: &Point) -> Point3<f64> {
    Point3::from(point.position_m).cast()
}

#[test]
fn at_every_sampling_each_point_lies_on_its_pixel_s_ray_and_on_the_surface() {
    let slope = matt(Shape::Plane, [0.0, 0.0, 0.8], [0.4, -0.5, 0.0]);
    let pose = slope.pose;
    let mut scan = Scan::new(Rig::with_camera(Size::new(403, 301)), vec![slope]);
    for (sampling, resampling, side) in [
        (PixelSampling::All, Resampling::Disabled, 1),
        (PixelSampling::By2x2, Resampling::Disabled, 2),
        (PixelSampling::By4x4, Resampling::Disabled, 4),
        (PixelSampling::By4x4, Resampling::Downsample4x4, 16),
        (PixelSampling::By2x2, Resampling::Upsample2x2, 1),
    ] {
        scan.scanner.settings.pixel_sampling = sampling;
        scan.scanner.settings.resampling = resampling;
        let cloud = scan.scanner.capture(&EVERYTHING).unwrap();
        let (points, lens) = (cloud.points.as_deref().unwrap(), cloud.intrinsics.unwrap());
        assert_eq!((cloud.size, lens.size), (Size::new(403 / side, 301 / side), cloud.size));
        assert_eq!((points.len(), cloud.valid_points), (cloud.size.pixels(), Some(count(points))));
        assert!(count(points) > points.len() * 3 / 4);
        for (index, point) in points.iter().enumerate().filter(|(_, point)| point.is_valid()) {
            let pixel = Point2::new(index as u32 % cloud.size.width, index as u32 / cloud.size.width).cast();
            assert!((lens.project(&position(point)).unwrap() - pixel).norm() < 0.002);
            assert!(pose.inverse_transform_point(&position(point)).z.abs() < 0.002);
            let [blue, green, red, alpha] = point.bgra;
            assert_eq!(cloud.rgba.as_ref().unwrap()[index], [red, green, blue, alpha]);
            assert_eq!(cloud.depth_m.as_ref().unwrap()[index], point.position_m[2]);
            assert!(cloud.snr.as_ref().unwrap()[index] > 4.0 && green > 20);
        }
        let off_plane = points
            .iter()
            .filter(|point| point.is_valid())
            .map(|point| pose.inverse_transform_point(&position(point)).z);
        assert!((off_plane.sum::<f64>() / count(points) as f64).abs() < 2e-5);
    }
}

#[test]
fn rectified_depth_is_what_a_pinhole_sees_and_never_lies_between_two_surfaces() {
    let slope = matt(Shape::Plane, [0.0, 0.0, 0.8], [0.4, -0.5, 0.0]);
    let (normal, step) = (slope.pose * Vector3::z(), block([0.03, 0.03, 0.01], [0.0, 0.0, 0.705]));
    let mut rig = Rig::with_camera(Size::new(83, 57));
    rig.calibration.camera.distortion.0[0] = -0.6;
    (rig.noise, rig.gamma, rig.bit_depth) = (None, 1.0, 12);
    for layout in [WorkLayout::Gpu, WorkLayout::Cpu] {
        let mut scan = Scan::edited(rig.clone(), vec![slope.clone(), step.clone()], Some(layout), |_| {});
        let cloud = scan.scanner.capture(&[Output::RectifiedDepth, Output::RectifiedColour]).unwrap();
        let (lens, colours) = (cloud.intrinsics.unwrap(), cloud.rectified_rgba.unwrap());
        let mut errors_m = Vec::new();
        for (pixel, &depth_m) in
            cloud.rectified_depth_m.unwrap().iter().enumerate().filter(|(_, z)| z.is_finite())
        {
            let ray = (Point2::new(pixel % 83, pixel / 83).cast() - lens.centre_px)
                .component_div(&lens.focal_px)
                .push(1.0);
            let [on_slope_m, on_step_m] =
                [0.8 * normal.z / normal.dot(&ray), 0.7].map(|z| (f64::from(depth_m) - z).abs());
            assert!(
                on_slope_m.min(on_step_m) < 0.009 && colours[pixel][1] > 20,
                "pixel {pixel} is at {depth_m}"
            );
            errors_m.push(on_slope_m.min(on_step_m));
        }
        assert!(errors_m.iter().filter(|&&error_m| error_m < 1e-4).count() > 83 * 57 * 3 / 4);
    }
}

#[test]
fn normals_are_unit_vectors_within_a_degree_on_a_noise_free_sphere() {
    let mut rig = narrow_rig();
    rig.noise = None;
    rig.bit_depth = 16;
    rig.gamma = 1.0;
    let centre = Point3::new(0.01, -0.005, 0.8);
    let mut scan =
        Scan::new(rig, vec![matt(Shape::Sphere { radius_m: 0.05 }, centre.into(), [0.0; 3]), wall(0.9)]);
    for sampling in [PixelSampling::All, PixelSampling::By2x2] {
        scan.scanner.settings = Settings::default();
        // Where the light only grazes, even the rounding of 16 bits is noise.
        scan.scanner.settings.pixel_sampling = sampling;
        scan.scanner.settings.min_snr = 100.0;
        let cloud = scan.scanner.capture(&[Output::Points, Output::Normals]).unwrap();
        let (mut errors_deg, mut missing) = (Vec::new(), 0);
        for (point, normal) in cloud.points.unwrap().iter().zip(&*cloud.normals.unwrap()) {
            let normal = Vector3::from(*normal).cast::<f64>();
            if normal.x.is_nan() {
                missing += usize::from(point.is_valid());
                continue;
            }
            assert!((normal.norm() - 1.0).abs() < 1e-5 && normal.dot(&position(point).coords) < 0.0);
            let truth = if point.position_m[2] < 0.88 { position(point) - centre } else { -Vector3::z() };
            errors_deg.push(normal.angle(&truth).to_degrees());
        }
        errors_deg.sort_by(f64::total_cmp);
        let [median, worst] = [errors_deg[errors_deg.len() / 2], errors_deg[errors_deg.len() - 1]];
        println!(
            "{} normals, {missing} missing: median {median:.3}, worst {worst:.3} degrees",
            errors_deg.len()
        );
        assert!(worst < 1.0 && missing * 50 < errors_deg.len());
    }
}

#[test]
fn regions_of_interest_keep_exactly_the_points_inside() {
    let mut scan = Scan::new(Rig::with_camera(Size::new(403, 301)), Scene::demo().objects);
    let raw = scan.points(|_| {});
    let mut check = |choose: &dyn Fn(&mut Settings), depth_inside_m: &dyn Fn(Point3<f64>) -> f64| {
        let points = scan.points(choose);
        assert!((2000..count(&raw) - 2000).contains(&count(&points)));
        for (before, after) in raw.iter().zip(&points).filter(|(point, _)| point.is_valid()) {
            let inside_m = depth_inside_m(position(before));
            assert!(inside_m.abs() < 1e-5 || after.is_valid() == (inside_m > 0.0), "{before:?}");
        }
    };
    check(
        &|settings| {
            settings.depth_crop = true;
            settings.depth_range_mm = [760.0, 800.0];
        },
        &|at| (at.z - 0.76).min(0.8 - at.z),
    );

    // The robot's z is up from the table, on which the box stands.
    let camera_from_table =
        Isometry3::new(Vector3::new(0.0, 0.0, 0.8), Vector3::new(std::f64::consts::PI - 0.3, 0.0, 0.0));
    let robot_from_camera =
        Isometry3::new(Vector3::new(0.5, 0.1, 0.0), Vector3::z() * 0.4) * camera_from_table.inverse();
    let choose = |settings: &mut Settings| {
        settings.box_crop = true;
        settings.box_extents_mm = [10.0, 70.0];
        [settings.box_origin_mm, settings.box_a_mm, settings.box_b_mm] =
            [[400.0, 0.0, 0.0], [650.0, 0.0, 0.0], [400.0, 200.0, 0.0]];
        settings.box_camera_position_mm = (robot_from_camera.translation.vector * 1e3).into();
        settings.box_camera_orientation = robot_from_camera.rotation.coords.into();
    };
    check(&choose, &|at| {
        let at = robot_from_camera * at;
        (at - Point3::new(0.4, 0.0, 0.01)).min().min((Point3::new(0.65, 0.2, 0.07) - at).min())
    });
}

#[test]
fn cropped_images_lose_no_point_and_have_intrinsics_to_match() {
    let mut scan = Scan::new(Rig::with_camera(Size::new(403, 301)), Scene::demo().objects);
    let outputs = [Output::Points, Output::RectifiedDepth];
    // In the middle, over a corner, wider than the view, beside it, and reaching behind the camera.
    for (left_m, top_m, side_m, height_mm, most_share) in [
        (-0.05, -0.05, 0.1, 300.0, 0.2),
        (0.15, 0.1, 0.4, 300.0, 0.2),
        (-2.0, -2.0, 4.0, 300.0, 1.0),
        (3.0, 0.0, 0.1, 300.0, 0.01),
        (-0.05, -0.05, 0.1, 1000.0, 1.0),
    ] {
        for sampling in [PixelSampling::All, PixelSampling::By2x2] {
            let [whole, cropped] = [false, true].map(|crop_images| {
                let settings = &mut scan.scanner.settings;
                settings.set_box_on(
                    [[0.0, 0.0], [side_m, 0.0], [0.0, side_m]].map(|[x, y]| [left_m + x, top_m + y, 0.9]),
                );
                (settings.box_extents_mm[1], settings.pixel_sampling) = (height_mm, sampling);
                settings.crop_images = crop_images;
                scan.scanner.capture(&outputs).unwrap()
            });
            assert!(
                cropped.size.pixels() as f64 <= most_share * whole.size.pixels() as f64,
                "{}",
                cropped.size
            );
            let depths = |cloud: &slcam_core::cloud::Cloud| {
                cloud.rectified_depth_m.as_ref().unwrap().iter().filter(|depth_m| depth_m.is_finite()).count()
            };
            assert_eq!(depths(&cropped), depths(&whole));
            let (lens, points) = (cropped.intrinsics.unwrap(), cropped.points.unwrap());
            assert_eq!((lens.size, count(&points)), (cropped.size, count(&whole.points.unwrap())));
            assert_eq!(count(&points) == 0, left_m == 3.0);
            for (pixel, point) in (0..).zip(&*points).filter(|(_, point)| point.is_valid()) {
                let own_px = Point2::new(pixel % lens.size.width, pixel / lens.size.width).cast();
                assert!((lens.project(&position(point)).unwrap() - own_px).norm() < 0.01);
            }
        }
    }
}

#[test]
fn bands_give_what_one_pass_gives() {
    // Large enough for three bands. Stripes as wide as a period look farthest for their neighbours.
    let mut rig = Rig::with_camera(Size::new(1203, 1001));
    rig.patterns = vec![crate::WHITE, crate::BLACK, crate::gray(6, 20.0, false), crate::phase(20.0, 4)];
    rig.colour = false;
    let mut scans = [WorkLayout::Gpu, WorkLayout::Cpu]
        .map(|layout| Scan::edited(rig.clone(), Scene::demo().objects, Some(layout), |_| {}));
    for sampling in [PixelSampling::All, PixelSampling::By2x2] {
        let mut clouds = Vec::new();
        for scan in &mut scans {
            // A cluster filter that drops nothing still makes every later stage wait for the whole image.
            for waits in [false, true] {
                let settings = &mut scan.scanner.settings;
                *settings = Settings::default();
                settings.edge_removal = true;
                settings.hole_repair = true;
                settings.smoothing = true;
                settings.pixel_sampling = sampling;
                settings.cluster_removal = waits;
                settings.cluster_min_area_mm2 = 0.0;
                clouds.push(scan.scanner.capture(&EVERYTHING).unwrap());
            }
        }
        let bytes = |cloud: &slcam_core::cloud::Cloud| {
            let images = [
                cloud.points.as_ref().unwrap().shared_bytes(),
                cloud.normals.as_ref().unwrap().shared_bytes(),
            ];
            images.map(|image| (*image).as_ref().to_vec())
        };
        assert!(bytes(&clouds[0]) == bytes(&clouds[1]) && bytes(&clouds[2]) == bytes(&clouds[3]));
        let [gpu, cpu] = [0, 2].map(|index| clouds[index].points.as_deref().unwrap());
        let differs = |(a, b): &(&Point, &Point)| {
            a.is_valid() != b.is_valid() || (position(a) - position(b)).norm() > 1e-5
        };
        assert!(count(gpu) > gpu.len() / 2 && gpu.iter().zip(cpu).filter(differs).count() < 50);
    }
}

#[test]
fn images_narrower_than_a_vector_or_a_block_take_every_filter() {
    for size in [Size::new(1, 1), Size::new(3, 50), Size::new(50, 3)] {
        let mut rig = narrow_rig();
        rig.calibration.camera.size = size;
        rig.calibration.camera.centre_px = Point2::origin();
        let mut scan = Scan::new(rig, vec![wall(0.8)]);
        let points = scan.points(|settings| {
            settings.edge_removal = true;
            settings.hole_repair = true;
            settings.smoothing = true;
            settings.cluster_removal = true;
            settings.cluster_min_area_mm2 = 0.1;
            settings.pixel_sampling = PixelSampling::By4x4;
        });
        assert!(
            !points.is_empty() && points.iter().all(|point| (point.position_m[2] - 0.8).abs() < 0.001),
            "{size}"
        );
    }
}
