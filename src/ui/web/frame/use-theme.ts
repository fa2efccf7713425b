import { useEffect, useState } from 'preact/hooks';
import { currentTheme, THEME_CHANGED, type Theme } from './theme';

export function useTheme(): Theme {
  const [theme, setTheme] = useState(currentTheme);
  useEffect(() => {
    const follow = (): void => setTheme(currentTheme());
    addEventListener(THEME_CHANGED, follow);
    return () => removeEventListener(THEME_CHANGED, follow);
  }, []);
  return theme;
}
