//! A device's descriptors, and the standard requests that ask for them.

pub struct Identity {
    /// Vendor and product.
    pub id: [u16; 2],
    /// Class, subclass and protocol.
    pub class: [u8; 3],
    /// Otherwise full speed.
    pub is_super_speed: bool,
    pub interface_count: u8,
    /// All that follows the configuration descriptor.
    pub interfaces: Vec<u8>,
    /// From index 1: manufacturer, product, serial, and any others.
    pub strings: Vec<String>,
    /// The kernel's driver holds such a device until it is detached.
    pub is_hid: bool,
}

impl Identity {
    /// As sysfs and the device node give them.
    pub fn descriptors(&self) -> Vec<u8> {
        [self.device(), self.configuration()].concat()
    }

    /// The data that answers a setup packet, or nothing for a stall.
    pub fn control(&self, setup: &[u8]) -> Option<Vec<u8>> {
        const GET_STATUS: u8 = 0;
        const CLEAR_FEATURE: u8 = 1;
        const SET_FEATURE: u8 = 3;
        const GET_DESCRIPTOR: u8 = 6;
        const GET_CONFIGURATION: u8 = 8;
        const US_ENGLISH: [u8; 4] = [4, 3, 0x09, 0x04];
        match *setup {
            [0x80, GET_DESCRIPTOR, 0, 1, ..] => Some(self.device()),
            [0x80, GET_DESCRIPTOR, 0, 2, ..] => Some(self.configuration()),
            [0x80, GET_DESCRIPTOR, 0, 3, ..] => Some(US_ENGLISH.into()),
            [0x80, GET_DESCRIPTOR, index, 3, ..] => {
                let text = self.strings.get(usize::from(index) - 1)?.encode_utf16().take(126);
                let text: Vec<_> = text.flat_map(u16::to_le_bytes).collect();
                Some([&[text.len() as u8 + 2, 3], &text[..]].concat())
            }
            [0x80, GET_CONFIGURATION, ..] => Some(vec![1]),
            [0x80..=0x82, GET_STATUS, ..] => Some(vec![0, 0]),
            [0x02, CLEAR_FEATURE | SET_FEATURE, ..] => Some(vec![]),
            _ => None,
        }
    }

    fn device(&self) -> Vec<u8> {
        // At SuperSpeed the packet size is given as a power of two.
        let (version, packet_size) = if self.is_super_speed { (3, 9) } else { (2, 64) };
        let id = self.id.map(u16::to_le_bytes).concat();
        [&[18, 1, 0, version], &self.class[..], &[packet_size], &id, &[0, 1, 1, 2, 3, 1]].concat()
    }

    fn configuration(&self) -> Vec<u8> {
        let [low, high] = (9 + self.interfaces.len() as u16).to_le_bytes();
        [&[9, 2, low, high, self.interface_count, 1, 0, 0xc0, 50], &self.interfaces[..]].concat()
    }
}
