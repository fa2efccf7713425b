export const PATIENT_MS = 30_000;

/** A page gives a broker a second or two, which a busy machine can take by itself. Here a method's `timeoutMs` is long. */
export function patient<Target extends object>(target: Target, except: readonly (keyof Target)[] = []): Target {
  const stretched = (given: unknown) =>
    given instanceof Object && 'timeoutMs' in given ? { ...given, timeoutMs: PATIENT_MS } : given;
  return new Proxy(target, {
    get(_, name) {
      const member: unknown = Reflect.get(target, name);
      if (typeof member !== 'function') return member;
      const isKept = name === 'close' || except.includes(name as keyof Target);
      return (...args: unknown[]) => member.apply(target, isKept ? args : args.map(stretched));
    },
  });
}
