const SAVED_THEME = 'millrace.theme';

export type Theme = 'light' | 'dark';

/** Dispatched on the window, for what is drawn on a canvas. */
export const THEME_CHANGED = 'theme-changed';

export function currentTheme(): Theme {
  return document.documentElement.dataset.theme === 'dark' ? 'dark' : 'light';
}

/** It follows the system until the user chooses. */
export function applySavedTheme(): void {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const follow = (): void => apply(savedTheme() ?? (system.matches ? 'dark' : 'light'));
  system.addEventListener('change', follow);
  follow();
}

export function chooseTheme(theme: Theme): void {
  apply(theme);
  try {
    localStorage.setItem(SAVED_THEME, theme);
  } catch {
    // A browser that blocks storage keeps the choice until the next load.
  }
}

function savedTheme(): Theme | undefined {
  try {
    const saved = localStorage.getItem(SAVED_THEME);
    return saved === 'light' || saved === 'dark' ? saved : undefined;
  } catch {
    return undefined;
  }
}

function apply(theme: Theme): void {
  document.documentElement.dataset.theme = theme;
  dispatchEvent(new Event(THEME_CHANGED));
}
