//! The memory that the control groups of Linux leave to this process. A batch system often sets the
//! limit on a parent of the process's own group, which may have no memory controller at all.

use std::fs::read_to_string;
use std::path::Path;

/// The files of a version of cgroups: where it is mounted, the limit, the use, and the entries of
/// `memory.stat` for the part of the use that the kernel can reclaim.
struct Version {
    mount: &'static str,
    limits: &'static [&'static str],
    usage: &'static str,
    page_cache: [&'static str; 2],
}

const VERSION_2: Version = Version {
    mount: "sys/fs/cgroup",
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    page_cache: ["active_file", "inactive_file"],
};

const VERSION_1: Version = Version {
    mount: "sys/fs/cgroup/memory",
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    page_cache: ["total_active_file", "total_inactive_file"],
};

/// The least that the limit of any of this process's groups leaves, in the file system at `root`.
pub fn free_memory(root: &Path) -> Option<u64> {
    let of_line = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let version = match controllers {
            "" => VERSION_2,
            _ if controllers.split(',').any(|controller| controller == "memory") => VERSION_1,
            _ => return None,
        };
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        groups.filter_map(|group| version.free_in(&root.join(version.mount).join(group))).min()
    };
    read_to_string(root.join("proc/self/cgroup")).ok()?.lines().filter_map(of_line).min()
}

impl Version {
    /// `None` if the group has no limit.
    fn free_in(&self, group: &Path) -> Option<u64> {
        let number =
            |name: &&str| read_to_string(group.join(name)).ok()?.trim().parse::<u64>().ok();
        let limit = self.limits.iter().filter_map(number).min()?;
        let statistics = read_to_string(group.join("memory.stat")).unwrap_or_default();
        let entries = statistics.lines().filter_map(|line| line.split_once(' '));
        let page_cache = entries.filter(|entry| self.page_cache.contains(&entry.0));
        let page_cache: u64 = page_cache.filter_map(|entry| entry.1.parse::<u64>().ok()).sum();
        Some(limit.saturating_sub(number(&self.usage).unwrap_or(0).saturating_sub(page_cache)))
    }
}

#[cfg(test)]
#[test]
fn the_limit_of_a_parent_counts_with_what_is_in_use() {
    let free = |files: &[(&str, &str)]| {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name.replace('~', "sys/fs/cgroup"));
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        free_memory(root.path())
    };
    let job = [
        ("proc/self/cgroup", "0::/slurm/job/step\n"),
        ("~/slurm/memory.max", "max\n"),
        ("~/slurm/job/memory.max", "1000\n"),
        ("~/slurm/job/memory.high", "max\n"),
        ("~/slurm/job/memory.current", "700\n"),
        ("~/slurm/job/memory.stat", "anon 400\nactive_file 100\ninactive_file 200\n"),
    ];
    assert_eq!([free(&job), free(&job[..2])], [Some(600), None]);
    // In a container, the mount shows the container's own group.
    let container = [
        ("proc/self/cgroup", "5:cpu:/docker/a\n4:memory:/docker/a\n0::/\n"),
        ("~/memory/memory.limit_in_bytes", "500\n"),
        ("~/memory/memory.usage_in_bytes", "100\n"),
    ];
    assert_eq!(free(&container), Some(400));
}
