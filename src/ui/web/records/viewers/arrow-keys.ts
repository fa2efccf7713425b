/** Moves the focus among the elements that match `selector`, within the element that listens. */
export function moveFocusByArrow(event: KeyboardEvent, selector: string): void {
  const { target, currentTarget } = event;
  if (event.altKey || event.ctrlKey || event.metaKey || !(currentTarget instanceof Element)) return;
  const stops = [...currentTarget.querySelectorAll<HTMLElement>(selector)];
  const index = stops.findIndex((stop) => stop === target);
  const next = { ArrowUp: index - 1, ArrowDown: index + 1, Home: 0, End: stops.length - 1 }[event.key];
  if (index === -1 || next === undefined) return;
  event.preventDefault();
  stops[next]?.focus();
}
