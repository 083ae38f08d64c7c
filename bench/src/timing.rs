//! Times rivals side by side, and prints a row for them.

use std::time::Instant;

const ROUNDS: usize = 9;

/// A name, and the work to time.
pub type Rival<'a> = (&'a str, Box<dyn FnMut() + 'a>);

/// The least seconds that each takes. They take turns, so that a slow spell hits them all.
pub fn race<'a>(mut rivals: Vec<Rival<'a>>) -> Vec<(&'a str, f64)> {
    let mut best: Vec<_> = rivals.iter().map(|rival| (rival.0, f64::MAX)).collect();
    for _ in 0..ROUNDS {
        for ((_, work), (_, best)) in rivals.iter_mut().zip(&mut best) {
            let start = Instant::now();
            work();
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
    println!(
        "| {work} | {} | {} | {ratio:.2}x | {target:.2}x{verdict} |",
        show(ours),
        peers.join(", ")
    );
}
