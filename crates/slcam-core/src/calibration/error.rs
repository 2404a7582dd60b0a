use super::{Board, Mount, RigFit};
use crate::geometry::{Axis, Size};

/// Why a board, a capture of it, or a set of captures cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum CalibrationError {
    #[error("the board has been there before")]
    PoseSeenBefore,

    #[error("a board of {}x{} inner corners cannot be used; each side needs 3 to {}", .0[0], .0[1], Board::MAX_CORNERS)]
    CornerCount([u32; 2]),

    #[error("a square of {square_mm} mm cannot be used; it must be 0.1 to 1000 mm")]
    SquareSize { square_mm: f64 },

    #[error(
        "no chessboard was found; it must be in view, in focus and lit, with squares of 8 pixels or more"
    )]
    NoBoard,

    #[error(
        "the board has markers in its white squares, which cannot be read or are not those of a ChArUco board with \
         {0} inner corners; check the count, and bring the board nearer or show all of it"
    )]
    UnreadMarkers(Board),

    #[error(
        "no target is described; give a board's corners and the side of a square, or a dictionary of markers"
    )]
    NoTarget,

    #[error("there is no dictionary {name:?}; there are {known}")]
    UnknownDictionary { name: String, known: String },

    #[error("there is no marker {id} in the dictionary {dictionary}, which has {count}, counted from 0")]
    MarkerId { id: u32, dictionary: String, count: usize },

    #[error(
        "none of the markers was found; check their dictionary, and keep them flat, lit and wholly in view"
    )]
    NoMarkers,

    #[error("two markers in view have the id {0}; remove one, or leave that id out")]
    MarkerTwice(u32),

    #[error("no pose shows the marker {0}, whose place is given")]
    MarkerUnseen(u32),

    #[error("some poses share no marker with the rest; add a pose that shows markers of both groups")]
    MarkersApart,

    #[error("the board's codes give no points in front of the rig; check that the calibration is this rig's")]
    NoIntersection,

    #[error("the scan has no depth; measuring a board takes a calibrated rig")]
    NoDepth,

    #[error(
        "the board in view has {}x{} inner corners, not {expected}; count the points where four squares \
         meet, and keep all of them in view and lit",
        found[0], found[1]
    )]
    OtherBoard { found: [u32; 2], expected: Board },

    #[error(
        "only {decoded} of the board's {found} corners have codes around them; keep the board still and in \
         the projector's light, and expose so that its white squares are bright but do not clip"
    )]
    NotDecoded { decoded: usize, found: usize },

    #[error("its patterns code only the projector's {0}; calibration needs columns and rows")]
    OneAxis(Axis),

    #[error(
        "it is from a {} camera and a {} projector, but the other poses are from {} and {}",
        found[0], found[1], expected[0], expected[1]
    )]
    OtherRig { found: [Size; 2], expected: [Size; 2] },

    #[error("it is from the camera {:?}, but the other poses are from {:?}", .0[0], .0[1])]
    OtherCamera([String; 2]),

    #[error("the recordings have different calibrations; name the one to use")]
    MixedCalibrations,

    #[error(
        "its corners disagree with the other poses' calibration by {median_px:.2} pixels; the board moved, \
         is bent or is out of square, or the rig's focus, zoom or mounting changed"
    )]
    Disagrees { median_px: f64 },

    #[error("it is too similar to an earlier pose; move and tilt the board between captures")]
    Repeated,

    #[error(
        "too few usable poses: {usable}. It takes at least {needed}; 10 or more, tilted in different directions, are best"
    )]
    TooFewPoses { usable: usize, needed: usize },

    #[error("{given} poses are more than the limit of {limit}")]
    TooManyPoses { given: usize, limit: usize },

    #[error(
        "the poses are too similar: the board's tilt differs by at most {tilt_deg:.1} degrees; add poses \
         with it tilted by 20 to 40 degrees to the left, to the right, up and down"
    )]
    SimilarPoses { tilt_deg: f64 },

    /// The fit shows where the trouble is, but must not be used.
    #[error("the calibration is too poor to use: {flaw}")]
    Poor { flaw: String, fit: Box<RigFit> },

    #[error(
        "the projector's image is mirrored, as the camera sees it; turn off rear projection and any flip of \
         one axis, or check the patterns' `axis` and `direction`"
    )]
    Mirrored,

    #[error("there is no usable pose of the board; a correction takes one, and better two or three")]
    NoPoses,

    #[error(
        "the board's squares measure {measured_mm:.2} mm, not {stated_mm:.2}, and no drift explains that; measure \
         them, and if they are right, calibrate the rig again"
    )]
    BoardSize { stated_mm: f64, measured_mm: f64 },

    #[error(
        "a correction would leave a reprojection error of {rms_px:.2} pixels, over {limit_px:.2}; if the board was \
         flat and still, more than the projector has changed, so calibrate the rig again"
    )]
    BeyondCorrection { rms_px: f64, limit_px: f64 },

    #[error(
        "the fit did not converge; check that the board is flat and that nothing moved during a capture, and \
         add poses with the board tilted in other directions"
    )]
    NotConverged,

    #[error(
        "the robot's pose {0:?} cannot be used; it needs a position in metres, and a quaternion of length 1"
    )]
    RobotPose([f64; 7]),

    #[error("the robot's pose {0:?} cannot be used; it needs a rotation beside a position, above 0, 0, 0, 1")]
    RobotMatrix(Box<[[f64; 4]; 4]>),

    #[error(
        "the robot's motions do not determine the answer: one of the flange's axes rotates by only \
         {spread_deg:.1} degrees; add poses that rotate the flange by 15 degrees or more about two different axes"
    )]
    SimilarMotions { spread_deg: f64 },

    #[error(
        "the flange rotates only about z, so the camera could be at any height; add poses that tilt the flange by \
         15 degrees or more, or for a four-axis robot give the target's height"
    )]
    FourAxes,

    #[error(
        "the poses fit a camera on the arm and a fixed one alike, so a mistake would go unseen; add poses that \
         rotate the flange by 15 degrees or more, about different axes"
    )]
    EitherMount,

    #[error(
        "the poses leave the camera's pose uncertain by {deviation_mm:.1} mm, over {limit_mm:.1}; add poses that \
         rotate the flange by 15 degrees or more about different axes, and that move it across the view"
    )]
    UncertainCamera { deviation_mm: f64, limit_mm: f64 },

    #[error(
        "the board measures {percent:+.1}% off its stated size; if that size is right, the rig has drifted, so \
         correct it or calibrate it again"
    )]
    OffScale { percent: f64 },

    #[error(
        "the motions fit the board in more than one orientation; add poses, or use a board with an odd and an even \
         count of corners"
    )]
    AmbiguousOrientation,

    #[error(
        "the robot's poses disagree with the board's by {rms_mm:.1} mm and {rms_deg:.1} degrees; give the \
         flange's pose in the base's frame, check the units and the form of the rotation, and keep the board \
         from slipping"
    )]
    MotionsDisagree { rms_mm: f64, rms_deg: f64 },

    #[error("the poses fit only a camera that is {0}; choose that mount, or invert the robot's poses")]
    OtherMount(Mount),
}
