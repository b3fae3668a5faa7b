import { type Edit, type Harness, mechanismIdOf, moduleOf } from "../../kernel/harness/harness.ts";
import type { ModuleName, Param } from "../../modules/contract.ts";

/** A parameter and the mechanism that declares it. */
export interface HarnessParam extends Param {
  path: string;
  mechanism: string;
  name: string;
}

const DECLARATION = /(\w+)["']?\s*:\s*\{([^{}]*\bvalue\s*:[^{}]*)\}/g;

/** The parameters whose value and range are written as plain numbers. No module code is run to find them. */
export function paramsOf(harness: Harness, module?: ModuleName): HarnessParam[] {
  return Object.entries(harness.files).flatMap(([path, source]) => {
    const mechanism = mechanismIdOf(path);
    if (!mechanism || (module && moduleOf(path) !== module)) return [];
    return [...source.matchAll(DECLARATION)].flatMap(([, name = "", fields = ""]) => {
      const param = paramIn(fields);
      return param ? [{ path, mechanism, name, ...param }] : [];
    });
  });
}

/** The edit that sets one parameter and leaves the rest of its file as it is. Throws if the value is out of range. */
export function withParam(harness: Harness, path: string, name: string, value: number): Edit {
  const param = paramsOf(harness).find((found) => found.path === path && found.name === name);
  const source = harness.files[path];
  if (!param || source === undefined) throw new RangeError(`${path} has no parameter named ${name}.`);
  if (!(value >= param.min && value <= param.max)) {
    throw new RangeError(`${name} in ${path} must be from ${param.min} to ${param.max}, not ${value}.`);
  }
  const changed = source.replace(DECLARATION, (declaration, found: string, fields: string) =>
    found === name && paramIn(fields) ? declaration.replace(numberField("value"), `value: ${value}`) : declaration,
  );
  return { [path]: changed };
}

/** The value times `factor`, held within the range, and whole if the range is. */
export function scaled({ value, min, max }: Param, factor: number): number {
  const whole = [value, min, max].every(Number.isInteger);
  const product = whole ? Math.round(value * factor) : Number((value * factor).toPrecision(3));
  return Math.min(max, Math.max(min, product));
}

function paramIn(fields: string): Param | undefined {
  const read = (key: string): number => Number(numberField(key).exec(fields)?.[1]?.replaceAll("_", ""));
  const param = { value: read("value"), min: read("min"), max: read("max") };
  return Object.values(param).every(Number.isFinite) ? param : undefined;
}

function numberField(key: string): RegExp {
  return new RegExp(`\\b${key}\\s*:\\s*(-?[\\d_.]+(?:e-?\\d+)?)(?=\\s*(?:[,}]|$))`);
}
