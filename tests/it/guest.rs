//! The committed guest is the one that its sources give.

use std::{collections::BTreeMap, fs, path::Path};

use errand::internal::sha256_hex;

#[test]
fn the_guest_was_built_from_the_current_sources() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("guest");
    let recorded = fs::read_to_string(root.join("sources.sha256")).unwrap();
    let recorded: BTreeMap<_, _> =
        recorded.lines().map(|line| line.split_once("  ").unwrap()).map(|(hash, name)| (name, hash)).collect();
    for (name, hash) in &recorded {
        assert_eq!(
            sha256_hex(&fs::read(root.join(name)).unwrap()),
            *hash,
            "guest/{name} has changed: run guest/build.sh"
        );
    }
    let mut folders = ["src", "js", "program/src"].map(|name| root.join(name)).to_vec();
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
            assert!(
                path.is_dir() || name.ends_with("tests.rs") || recorded.contains_key(name),
                "guest/{name} is new: run guest/build.sh"
            );
            folders.extend(path.is_dir().then_some(path));
        }
    }
}
