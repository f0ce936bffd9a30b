//! Wraps lines to the terminal's width. It goes by the finished text, so every plugin's layout is covered.

use std::{env, io};

use probe_host_model::text::line;
use rustix::termios::tcgetwinsize;

/// Below this, wrapping would read worse than the terminal's own.
const LEAST_WIDTH: usize = 40;

/// The width of stdout. `None` for a pipe or a file.
pub fn width() -> Option<usize> {
    let own = tcgetwinsize(io::stdout()).ok()?.ws_col;
    let chosen = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    Some(chosen.unwrap_or(usize::from(own))).filter(|&width| width >= LEAST_WIDTH)
}

/// Only spacing changes. No word is cut, so a path or a host list can still be copied.
pub fn fit(text: &str, width: usize) -> String {
    // A report that promises one line, such as a drain reason, keeps it.
    if text.lines().count() < 2 {
        return text.into();
    }
    let mut fitted = String::new();
    text.lines().for_each(|line| line::fit(line, width, &mut fitted));
    fitted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_value_wraps_under_itself() {
        let text =
            "FAIL  acs\n      next: turn ACS off for this bridge, and then run the check again\n";
        assert_eq!(
            fit(text, 44),
            "FAIL  acs\n      next: turn ACS off for this bridge,\n            and then run the check again\n"
        );
    }

    #[test]
    fn a_word_too_long_for_its_column_moves_left() {
        let text = "ISA:\n  Name:   amdgcn-amd-amdhsa--gfx90a:sramecc+\n";
        assert_eq!(fit(text, 40), "ISA:\n  Name:\n      amdgcn-amd-amdhsa--gfx90a:sramecc+\n");
    }

    #[test]
    fn a_tree_keeps_its_branches() {
        let text = "root\n│  ├─ GPU0  0000:13:00.0 GH100 [H100 SXM5 80GB]  [32 GT/s x16]\n";
        assert_eq!(
            fit(text, 56),
            "root\n│  ├─ GPU0  0000:13:00.0 GH100 [H100 SXM5 80GB]\n│  │        [32 GT/s x16]\n"
        );
    }

    #[test]
    fn lines_for_a_shell_or_a_config_file_stay_whole() {
        let words = "word ".repeat(20);
        let text = format!("# {words}\nfirmware = \"{words}\"\nexport CPUS='{words}'\n");
        assert_eq!(fit(&text, 40), text);
    }

    #[test]
    fn no_word_is_lost_or_cut_whatever_the_text() {
        let mut random = fastrand::Rng::with_seed(21);
        let pieces = ["A", "BB", "cc", "d:", "世界", "é", "│", "├─", " ", " ", "  ", "    ", "\t"];
        for _ in 0..2000 {
            let line = |_| {
                let pieces = (0..random.usize(..60)).filter_map(|_| random.choice(pieces));
                String::from_iter(pieces) + "\n"
            };
            let text = String::from_iter((0..4).map(line));
            let fitted = fit(&text, LEAST_WIDTH);
            let mut words = Vec::from_iter(fitted.split_whitespace());
            for word in text.split_whitespace() {
                let place = words.iter().position(|it| *it == word);
                words.swap_remove(place.unwrap_or_else(|| panic!("{word} in\n{text}\n{fitted}")));
            }
        }
    }
}
