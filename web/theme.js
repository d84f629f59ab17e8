// Light or dark: the system's choice, until the reader makes another.
import { fixed } from "./dom.js";

const KEY = "gpubench theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = () => (system.matches ? "dark" : "light");

export const currentTheme = () => localStorage.getItem(KEY) ?? systemTheme();

/** The window gets a "themechange" event at each change. */
export function startTheme() {
  const toggle = fixed("#theme");
  const apply = () => {
    document.documentElement.dataset.theme = currentTheme();
    toggle.ariaPressed = String(currentTheme() === "dark");
    dispatchEvent(new Event("themechange"));
  };
  toggle.addEventListener("click", () => {
    const next = currentTheme() === "dark" ? "light" : "dark";
    if (next === systemTheme()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, next);
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
