//! The DLPC900's image format, uncompressed or in enhanced run-length coding.

const HEADER_BYTES: usize = 48;

/// The pixels row by row, plane n in bit n; nothing if the file is unsound or has another size.
pub fn decode(file: &[u8], width: usize, height: usize) -> Option<Vec<u32>> {
    let (header, body) = file.split_at_checked(HEADER_BYTES)?;
    let field = |bytes: &[u8]| bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte));
    // Drivers in use differ on whether the count includes the header.
    let is_sound = header.starts_with(b"Spld")
        && [field(&header[4..6]), field(&header[6..8])] == [width, height]
        && [body.len(), file.len()].contains(&field(&header[8..12]));
    let mut reader = Reader(body);
    match header[25] {
        0 if is_sound => (0..width * height).map(|_| reader.pixel()).collect(),
        2 if is_sound => expand(reader, width, width * height),
        _ => None,
    }
}

fn expand(mut reader: Reader, width: usize, total: usize) -> Option<Vec<u32>> {
    let mut pixels = Vec::with_capacity(total);
    loop {
        let start = pixels.len();
        match reader.count()? {
            0 => match reader.count()? {
                0 if start % width == 0 => {}
                0 => return None,
                1 => match reader.count()? {
                    0 => return (start == total).then_some(pixels),
                    copied => {
                        for above in (start.checked_sub(width)?..).take(copied) {
                            pixels.push(pixels[above]);
                        }
                    }
                },
                literal => {
                    for _ in 0..literal {
                        pixels.push(reader.pixel()?);
                    }
                }
            },
            repeated => pixels.resize(start + repeated, reader.pixel()?),
        }
        let end_of_row = (start / width + 1) * width;
        if pixels.len() > end_of_row.min(total) {
            return None;
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn count(&mut self) -> Option<usize> {
        let low = usize::from(self.byte()?);
        Some(if low < 0x80 { low } else { low & 0x7f | usize::from(self.byte()?) << 7 })
    }

    fn pixel(&mut self) -> Option<u32> {
        Some(u32::from_be_bytes([0, self.byte()?, self.byte()?, self.byte()?]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode_3x2(body: &[u8]) -> Option<Vec<u32>> {
        let mut file = [b"Spld", &[3, 0, 2, 0, body.len() as u8][..], &[0; 39], body].concat();
        file[25] = 2;
        decode(&file, 3, 2)
    }

    #[test]
    fn runs_literals_and_copies_are_expanded() {
        let body = [1, 1, 2, 3, 0, 2, 0, 0, 4, 0, 0, 5, 0, 0, 0, 1, 2, 1, 0, 0, 6, 0, 1, 0];
        assert_eq!(decode_3x2(&body), Some(vec![0x01_0203, 4, 5, 0x01_0203, 4, 6]));
    }

    #[test]
    fn unsound_images_are_refused() {
        assert_eq!(decode_3x2(&[6, 0, 0, 1, 0, 1, 0]), None, "a run across rows");
        assert_eq!(decode_3x2(&[3, 0, 0, 1, 0, 1, 0]), None, "a missing row");
        assert_eq!(decode_3x2(&[0, 1, 3, 0, 1, 3, 0, 1, 0]), None, "a copy into the first row");
        assert_eq!(decode_3x2(&[3, 0, 0, 1, 0, 1, 3]), None, "no end");
    }
}
