import 'uplot/dist/uPlot.min.css';
import './styles/theme.css';
import './styles/frame.css';
import './styles/parts.css';
import { render } from 'preact';
import { App } from './frame/app';
import { applySavedTheme } from './frame/theme';

// The router would read what follows two slashes as a host.
if (location.pathname.startsWith('//')) {
  history.replaceState(null, '', location.pathname.replace(/^\/+/, '/') + location.search);
}
applySavedTheme();
render(<App />, document.getElementById('console') ?? document.body);
