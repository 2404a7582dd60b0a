//! The little of GLib that Aravis and umockdev need from their callers.

use std::ffi::{c_char, c_int, c_ulong, c_void};

/// Any GObject.
pub type Object = *mut c_void;

#[link(name = "gobject-2.0")]
unsafe extern "C" {
    pub fn g_object_ref(object: Object) -> Object;
    pub fn g_object_unref(object: Object);
    pub fn g_object_set(object: Object, property: *const c_char, ...);
    pub fn g_signal_connect_data(
        object: Object,
        signal: *const c_char,
        handler: *const c_void,
        data: *const c_void,
        destroy: *const c_void,
        flags: c_int,
    ) -> c_ulong;
}

#[link(name = "glib-2.0")]
unsafe extern "C" {
    pub fn g_free(memory: *mut c_void);
}
