//! Following a path from a profile without leaving a folder.

use std::path::{Path, PathBuf};

/// A path with more symbolic links than this is taken for a loop, as Linux does.
const MAX_LINKS: usize = 40;
/// This is the size of the smallest ELF header. It also keeps out the files of /proc, which have no size
/// and can block.
const MIN_FILE_LEN: u64 = 52;

#[cfg(unix)]
fn component(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn component(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).replace(['\\', ':'], "_").into()
}

/// The regular file that `path` names if `root` is taken for `/`, as `chroot` would find it.
pub(crate) fn file_under(root: &Path, path: &[u8]) -> Option<PathBuf> {
    let found = follow(root, path)?;
    let metadata = found.symlink_metadata().ok()?;
    (metadata.is_file() && metadata.len() >= MIN_FILE_LEN).then_some(found)
}

/// Returns whatever a recorded `path` names if `root` is taken for `/`. Neither `..` nor a symbolic link
/// leads out of `root`.
pub fn path_under(root: &Path, path: &str) -> Option<PathBuf> {
    follow(root, path.as_bytes())
}

/// Whatever `path` names if `root` is taken for `/`.
pub(crate) fn follow(root: &Path, path: &[u8]) -> Option<PathBuf> {
    let reversed = |path: &[u8]| path.rsplit(|&byte| byte == b'/').map(<[u8]>::to_vec).collect::<Vec<_>>();
    let mut to_follow = reversed(path);
    let mut found = root.to_path_buf();
    let mut depth = 0;
    let mut links = 0;
    while let Some(name) = to_follow.pop() {
        match &name[..] {
            b"" | b"." => {}
            b".." if depth == 0 => {}
            b".." => {
                found.pop();
                depth -= 1;
            }
            name => {
                let next = found.join(component(name));
                if !next.symlink_metadata().ok()?.is_symlink() {
                    found = next;
                    depth += 1;
                    continue;
                }
                links += 1;
                if links > MAX_LINKS {
                    return None;
                }
                let target = next.read_link().ok()?;
                if target.has_root() {
                    found = root.to_path_buf();
                    depth = 0;
                }
                to_follow.extend(reversed(target.as_os_str().as_encoded_bytes()));
            }
        }
    }
    Some(found)
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::{fs, os::unix::fs::symlink};

    #[test]
    fn links_and_dots_are_followed_but_never_out_of_the_root() {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().join("root");
        fs::create_dir_all(root.join("lib")).unwrap();
        let inside = root.join("lib/real");
        let outside = outer.path().join("secret");
        for file in [&inside, &outside] {
            fs::write(file, [0; 64]).unwrap();
        }
        symlink("/lib/real", root.join("absolute")).unwrap();
        symlink("../../lib", root.join("lib/up")).unwrap();
        symlink(&outside, root.join("escape")).unwrap();
        symlink("../secret", root.join("climb")).unwrap();
        symlink("loop", root.join("loop")).unwrap();

        for path in ["/lib/real", "/absolute", "/lib/up/real", "/../../lib/./real"] {
            assert_eq!(file_under(&root, path.as_bytes()).as_ref(), Some(&inside), "{path}");
        }
        for path in ["/../secret", "/escape", "/climb", "/loop", "/lib", ""] {
            assert_eq!(file_under(&root, path.as_bytes()), None, "{path}");
        }
        assert_eq!(file_under(Path::new("/"), b"/dev/zero"), None);
    }
}
