//! Whatever a peer sends is either understood exactly or refused.

use rosrust::{Message, RosMsg};

use super::header::{self, Header};
use super::packet::encoded;
use super::service::decoder;
use crate::fuzz::{damaged, rounds};
use crate::ros::msg::sensor_msgs::{CameraInfo, PointCloud2, PointField};

#[test]
fn a_damaged_header_is_refused_or_read_as_another_decoder_reads_it() {
    let valid =
        [b"\x24\0\0\0".as_slice(), b"\x0c\0\0\0callerid=/me", b"\x08\0\0\0md5sum=*", b"\x04\0\0\0a=b="]
            .concat();
    assert_eq!(Header::read(&valid[..]).unwrap().field("a"), "b=");
    let mut accepted = 0;
    for mut dice in rounds(20_000) {
        let bytes = damaged(&valid, &mut dice);
        let Ok(ours) = Header::read(&bytes[..]) else { continue };
        assert!(!ours.caller_id().contains(char::is_control), "{bytes:?}");
        if bytes.is_ascii() {
            let theirs = std::collections::HashMap::<String, String>::decode(&bytes[..]).unwrap();
            assert!(theirs.iter().all(|(key, value)| ours.field(key) == value), "{bytes:?}");
            accepted += 1;
        }
    }
    assert!(accepted > 100, "only {accepted} rounds got past the lengths");
}

#[test]
fn a_field_in_another_encoding_hides_no_later_one() {
    let header = Header::read(&b"\x12\0\0\0\x03\0\0\0a=\xe9\x07\0\0\0topic=t"[..]).unwrap();
    assert_eq!(header.field("topic"), "t");
    assert_eq!(Header::read(&header::bytes(&[("é", "=\n")])[..]).unwrap().field("é"), "=\n");
}

fn survives_damage<M: Message>(message: &M) {
    let (decode, valid) = (decoder::<M>(), encoded(message).split_off(4));
    assert_eq!(&decode(&valid).unwrap(), message);
    for mut dice in rounds(5_000) {
        let bytes = damaged(&valid, &mut dice);
        if let Ok(decoded) = decode(&bytes) {
            assert!(encoded(&decoded).len() - 4 <= bytes.len(), "{bytes:?}");
        }
    }
}

#[test]
fn a_damaged_request_never_decodes_to_more_than_was_sent() {
    survives_damage(&CameraInfo {
        distortion_model: "plumb_bob".into(),
        D: vec![0.1; 5],
        ..Default::default()
    });
    let field = PointField { name: "x".into(), ..Default::default() };
    survives_damage(&PointCloud2 { fields: vec![field; 3], data: vec![7; 16], ..Default::default() });
}

#[test]
fn an_array_s_claimed_length_is_never_allocated() {
    // A header, the size, an empty model's name, and then the length of a `float64[]`: 32 GiB.
    let request = [&[0; 28][..], &u32::MAX.to_le_bytes()].concat();
    assert_eq!(decoder::<CameraInfo>()(&request).unwrap_err().kind(), std::io::ErrorKind::UnexpectedEof);
}
