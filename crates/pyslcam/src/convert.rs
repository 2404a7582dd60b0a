//! Python's dicts and lists to and from the core's types. They travel as JSON, which the readers of YAML take too.

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::errors::refuse;

/// NumPy's arrays and numbers count as lists and numbers. Errors name the `argument`.
pub fn to_json(argument: &str, value: &Bound<PyAny>) -> PyResult<String> {
    let py = value.py();
    let to_list = py.import("operator")?.call_method1("methodcaller", ("tolist",))?;
    let options = [("default", to_list)].into_py_dict(py)?;
    options.set_item("allow_nan", false)?;
    let text = py.import("json")?.call_method("dumps", (value,), Some(&options));
    text.map_err(|error| {
        refuse(format!("`{argument}` may hold only finite numbers, text, lists, dicts and arrays: {error}"))
    })?
    .extract()
}

pub fn from_python<T: DeserializeOwned>(argument: &str, value: &Bound<PyAny>) -> PyResult<T> {
    serde_json::from_str(&to_json(argument, value)?)
        .and_then(serde_json::from_value)
        .map_err(|error| refuse(format!("`{argument}`: {error}")))
}

pub fn to_python(py: Python, value: &impl Serialize) -> PyResult<Py<PyAny>> {
    Ok(py.import("json")?.call_method1("loads", (serde_json::to_string(value).map_err(refuse)?,))?.unbind())
}
