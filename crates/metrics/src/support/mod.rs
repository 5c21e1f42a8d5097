//! Independence of support.
