//! A DLPC900 on its port: how it enumerates, and its power.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Stage;
use super::controller::{Dlpc900, Record};
use super::messages::Mailbox;
use super::sequencer::Sequencer;
use crate::Result;
use crate::camera::Camera;
use crate::usb::{Identity, Port};

pub struct Projector {
    port: Port,
    sequencer: Arc<Sequencer>,
    record: Arc<Mutex<Record>>,
}

impl Projector {
    /// Its first trigger output is wired to all `cameras`.
    pub fn start(port: Port, stage: Arc<Stage>, cameras: Vec<Arc<Camera>>) -> Result<Self> {
        let projector = Self { port, sequencer: Sequencer::new(stage, cameras), record: Arc::default() };
        projector.replug()?;
        Ok(projector)
    }

    pub fn record(&self) -> Record {
        self.record.lock().clone()
    }

    pub fn unplug(&self) {
        self.port.unplug();
        self.sequencer.stop();
    }

    pub fn replug(&self) -> Result<()> {
        self.unplug();
        let controller = Dlpc900::new(self.sequencer.clone(), self.record.clone());
        self.port.plug(identity(), Arc::new(Mutex::new(Mailbox::new(controller))))
    }

    pub fn deny(&self) -> Result<()> {
        self.port.deny()
    }
}

fn identity() -> Identity {
    let interface = [9, 4, 0, 0, 2, 3, 0, 0, 0];
    let hid = [9, 0x21, 0x11, 0x01, 0, 1, 0x22, 29, 0];
    let interrupt = |address| [7, 5, address, 3, 64, 0, 1];
    Identity {
        id: [0x0451, 0xc900],
        class: [0; 3],
        is_super_speed: false,
        interface_count: 1,
        interfaces: [&interface[..], &hid, &interrupt(0x81), &interrupt(0x01)].concat(),
        strings: ["Texas Instruments Inc.", "DLPC900", "C900"].map(Into::into).into(),
        is_hid: true,
    }
}
