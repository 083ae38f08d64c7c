//! Times rivals side by side, and prints a row for them.

use std::time::Instant;

/// A name, and the work to time.
pub type Rival<'a, T = ()> = (&'a str, Box<dyn FnMut() -> T + 'a>);

/// The rivals, once they have all given the same result.
pub fn agreeing<T: PartialEq>(mut rivals: Vec<Rival<T>>) -> Vec<Rival<T>> {
    let ours = rivals[0].1();
    rivals[1..].iter_mut().for_each(|(name, work)| assert!(work() == ours, "{name} disagrees"));
    rivals
}

pub fn race<'a>(rivals: Vec<Rival<'a>>) -> Vec<(&'a str, f64)> {
    race_for(9, rivals)
}

/// The least seconds that each takes. They take turns, so that a slow spell hits them all.
pub fn race_for<'a, T>(rounds: usize, mut rivals: Vec<Rival<'a, T>>) -> Vec<(&'a str, f64)> {
    let mut best: Vec<_> = rivals.iter().map(|rival| (rival.0, f64::MAX)).collect();
    for _ in 0..rounds {
        for ((_, work), (_, best)) in rivals.iter_mut().zip(&mut best) {
            let start = Instant::now();
            std::hint::black_box(work());
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    best
}

/// Prints the first time against the fastest of the others, which it should beat `target` times.
pub fn row(work: &str, times: &[(&str, f64)], target: f64, show: impl Fn(f64) -> String) {
    let (ours, mut peers) = (times[0].1, times[1..].to_vec());
    peers.sort_by(|a, b| a.1.total_cmp(&b.1));
    let ratio = peers[0].1 / ours;
    let peers: Vec<_> =
        peers.iter().map(|&(name, time)| format!("{name} {}", show(time))).collect();
    let verdict = if ratio < target { " **missed**" } else { "" };
    let target = if target > 0.0 { format!("{target:.2}x") } else { String::new() };
    println!(
        "| {work} | {} | {} | {ratio:.2}x | {target}{verdict} |",
        show(ours),
        peers.join(", ")
    );
}
