import 'uplot/dist/uPlot.min.css';
import './styles/theme.css';
import './styles/frame.css';
import './styles/parts.css';
import { render } from 'preact';
import { App } from './frame/app';
import { applySavedTheme } from './frame/theme';

applySavedTheme();
render(<App />, document.getElementById('console') ?? document.body);
