//! Follows light from the projector to the camera: directly, and by way of one other surface.

use std::f64::consts::{PI, TAU};

use nalgebra::{Point2, Point3, UnitQuaternion, Vector3};

use super::scene::Hit;
use super::{Simulator, Truth};

/// Two points this close are the same.
const SAME_PLACE_M: f64 = 1e-6;

/// Light that reaches the camera along a ray.
#[derive(Default)]
pub(super) struct RayLight {
    pub projector_px: [f32; 2],
    /// The width of the part of the projector's image that the light is the mean of.
    pub spread_px: f32,
    pub illumination: f32,
    reflectance: [f32; 3],
    /// More light along the same ray, from other places in the projector's image.
    pub interreflections: Box<[RayLight]>,
}

/// Where in the projector's image some light comes from, and how strong it is.
type IncidentLight = Option<(Point2<f64>, f64)>;

impl RayLight {
    fn new(hit: &Hit, incident: IncidentLight, share: f32) -> Self {
        let (projector_px, illumination) = incident.unwrap_or_default();
        Self {
            projector_px: projector_px.cast().into(),
            spread_px: 0.0,
            illumination: illumination as f32,
            reflectance: hit.reflectance.map(|reflectance| reflectance * share),
            interreflections: Box::default(),
        }
    }

    /// In one colour channel, or else in grey.
    pub fn reflectance(&self, channel: Option<usize>) -> f32 {
        match channel {
            Some(channel) => self.reflectance[channel],
            None => self.reflectance.iter().sum::<f32>() / 3.0,
        }
    }
}

impl Simulator {
    pub(super) fn truth_at(&self, pixel: Point2<f64>) -> Option<Truth> {
        let hit = self.seen_at(pixel)?;
        let (projector_px, illumination) = self.direct_light(&hit).unzip();
        let illumination = illumination.unwrap_or(0.0) as f32;
        Some(Truth { point_m: hit.point_m, projector_px, illumination, reflectance: hit.reflectance })
    }

    pub(super) fn trace(&self, pixel: Point2<f64>) -> RayLight {
        let Some(hit) = self.seen_at(pixel) else { return RayLight::default() };
        let onwards = mirrored(&hit.point_m.coords.normalize(), &hit.normal);
        let mirrored_hit = if hit.gloss > 0.0 { self.scene.hit(&hit.point_m, &onwards) } else { None };
        let mirror_image = mirrored_hit.map(|other| RayLight {
            spread_px: self.spread_px(&other, hit.gloss_blur_rad),
            ..RayLight::new(&other, self.direct_light(&other), hit.gloss)
        });
        let bounces =
            self.scene.mirrors().filter_map(|(on_plane, normal)| self.bounce(&hit, &on_plane, &normal));
        RayLight {
            interreflections: mirror_image
                .into_iter()
                .chain(bounces)
                .chain(self.scattered_to(&hit))
                .collect(),
            ..RayLight::new(&hit, self.direct_light(&hit), 1.0)
        }
    }

    fn seen_at(&self, pixel: Point2<f64>) -> Option<Hit> {
        self.scene.hit(&Point3::origin(), &self.rig.calibration.camera.ray(pixel)?.normalize())
    }

    fn direct_light(&self, hit: &Hit) -> IncidentLight {
        let to_projector = self.rig.calibration.projector_centre() - hit.point_m;
        Some((self.lighting_pixel(hit)?, self.illumination(hit, &to_projector)?))
    }

    /// The light that a glossy face in this plane throws on `hit`.
    fn bounce(&self, hit: &Hit, on_plane: &Point3<f64>, normal: &Vector3<f64>) -> Option<RayLight> {
        let projector = on_plane + mirrored(&(self.rig.calibration.projector_centre() - on_plane), normal);
        let to_projector = projector - hit.point_m;
        let irradiance = self.illumination(hit, &to_projector)?;
        let face = self.scene.hit(&hit.point_m, &to_projector.normalize())?;
        let is_the_face = face.gloss > 0.0 && (face.point_m - on_plane).dot(normal).abs() < SAME_PLACE_M;
        let projector_px = self.lighting_pixel(&face).filter(|_| is_the_face)?;
        let light = RayLight::new(hit, Some((projector_px, irradiance)), face.gloss);
        Some(RayLight { spread_px: self.spread_px(&face, face.gloss_blur_rad), ..light })
    }

    /// How many of the projector's pixels a cone of this width covers where it ends, at `end`.
    fn spread_px(&self, end: &Hit, cone_rad: f32) -> f32 {
        cone_rad * (end.distance_m * self.rig.calibration.projector.focal_px.x / end.point_m.z) as f32
    }

    /// The light that other surfaces scatter on to `hit`, from cones that share its sky equally by the cosine law.
    fn scattered_to(&self, hit: &Hit) -> impl Iterator<Item = RayLight> {
        const GOLDEN_RATIO: f64 = 1.618_033_988_75;
        let count = f64::from(self.rig.diffuse_rays);
        let upright = UnitQuaternion::rotation_between(&Vector3::z(), &hit.normal)
            .unwrap_or_else(|| UnitQuaternion::new(Vector3::x() * PI));
        (0..self.rig.diffuse_rays).map(f64::from).filter_map(move |cone| {
            let (sine, (y, x)) = (((cone + 0.5) / count).sqrt(), (TAU * GOLDEN_RATIO * cone).sin_cos());
            let direction = upright * Vector3::new(sine * x, sine * y, (1.0 - sine * sine).sqrt());
            let other = self.scene.hit(&hit.point_m, &direction)?;
            let light = RayLight::new(&other, Some(self.direct_light(&other)?), 1.0 / count as f32);
            Some(RayLight {
                spread_px: self.spread_px(&other, (TAU / count).sqrt() as f32),
                reflectance: [0, 1, 2].map(|channel| light.reflectance[channel] * hit.reflectance[channel]),
                ..light
            })
        })
    }

    /// The place in the projector's image that sees `hit`, if any does.
    fn lighting_pixel(&self, hit: &Hit) -> Option<Point2<f64>> {
        let calibration = &self.rig.calibration;
        let to_projector = calibration.projector_centre() - hit.point_m;
        let obstacle = self.scene.hit(&hit.point_m, &to_projector.normalize());
        let is_shadowed = hit.normal.dot(&to_projector) <= 0.0
            || obstacle.is_some_and(|obstacle| obstacle.distance_m < to_projector.norm());
        let size = calibration.projector.size;
        let within = |coordinate: f64, extent: u32| (0.0..f64::from(extent)).contains(&(coordinate + 0.5));
        let pixel = calibration.projector.project(&(calibration.projector_from_camera * hit.point_m))?;
        (!is_shadowed && within(pixel.x, size.width) && within(pixel.y, size.height)).then_some(pixel)
    }

    fn illumination(&self, hit: &Hit, to_source: &Vector3<f64>) -> Option<f64> {
        let facing = hit.normal.dot(&to_source.normalize());
        (facing > 0.0).then(|| facing * self.rig.distance_m.powi(2) / to_source.norm_squared())
    }
}

fn mirrored(vector: &Vector3<f64>, normal: &Vector3<f64>) -> Vector3<f64> {
    vector - normal * (2.0 * vector.dot(normal))
}
