// The parts of api/openapi.json that the page reads.

type Figure = number | null;
type Params = Record<string, number | string>;
type Fact = number | string | string[] | null;
type ResultStatus = "ok" | "skipped" | "wrong" | "error";
type RateKind = "flops" | "bytes" | "time";
type Trouble = { code: string; detail: string };
type Page<Item> = { items: Item[]; next: string | null };

interface Param {
  name: string;
  help: string;
  type: "count" | "bytes" | "seconds" | "choice" | "shape" | "device";
  role: "size" | "problem" | "setting" | "control";
  default: number | string | null;
  choices: string[] | null;
  variants: string[];
}

interface Variant {
  name: string;
  help: string;
  site: "host" | "python" | "gpu";
  tuned: boolean;
  only_when_named: boolean;
  available: boolean;
  reason: string | null;
}

interface Workload {
  name: string;
  help: string;
  rate: RateKind;
  computes: boolean;
  params: Param[];
  variants: Variant[];
}

interface Suite {
  name: string;
  description: string;
  steps: Record<string, unknown>[];
}

interface Catalog {
  workloads: Workload[];
  suites: Suite[];
}

/** What was measured, by what, and where. */
interface Subject {
  workload: string;
  variant: string;
  device: string | null;
  params: Params;
  environment?: Record<string, Fact>;
}

interface Speed {
  seconds: Figure;
  gflops: Figure;
  gbps: Figure;
  flags: string[];
}

interface Headline extends Omit<Subject, "device"> {
  label: string;
  sustained: boolean;
  rate_kind: "flops" | "bytes";
  rate: number;
  peak: Figure;
  peak_fraction: Figure;
  series: number;
  result: number;
  at: string;
  flags: string[];
}

interface Device {
  id: string;
  kind: "cpu" | "gpu";
  name: string;
  present: boolean;
  seen_at: string | null;
  memory_bytes: Figure;
  threads?: number;
  index?: number;
  capability?: string;
  multiprocessors?: number;
  headlines: Headline[];
}

type HealthStatus = "ok" | "degraded" | "failed" | "unknown";

interface HealthCheck {
  name: string;
  status: HealthStatus;
  at: string | null;
  result: Figure;
  series: Figure;
  rate_kind: "flops" | "bytes";
  rate: Figure;
  baseline: Figure;
  baseline_runs: number;
  tolerance: Figure;
  floor: Figure;
}

interface GpuHealth {
  device: string;
  index: number;
  name: string;
  present: boolean;
  held: boolean;
  status: HealthStatus;
  reason: string | null;
  age_seconds: Figure;
  measured: { status: HealthStatus; job: number } | null;
  checks: HealthCheck[];
  readings: Record<string, Figure>;
}

interface Health {
  status: HealthStatus;
  reason: string | null;
  gpus: GpuHealth[];
}

interface Hold {
  name: string;
  devices: string[] | null;
  granted: boolean;
  expires_at: string | null;
}

interface Status {
  version: string;
  host: string;
  database: { full: boolean };
  queue: { queued: number; running: Figure };
  driver_version: string | null;
  cuda_version: string | null;
  gpu_trouble: Trouble | null;
  devices: Device[];
  health: Health;
}

interface Result extends Subject, Omit<Speed, "seconds"> {
  id: number;
  job: number;
  series: number;
  at: string;
  round: number;
  status: ResultStatus;
  code: string | null;
  reason: string | null;
  timing: "graph" | "events" | "host" | null;
  seconds: {
    median: number;
    min: number;
    max: number;
    ci95: number[] | null;
    count: number;
  } | null;
  runs_per_sample: Figure;
  host_seconds: Figure;
  phases: Record<"setup" | "first_run" | "upload" | "download" | "end_to_end", Figure>;
  unit: string | null;
  peak_fraction: Figure;
  speedup: { over: string; result: number; compute: Figure; end_to_end: Figure } | null;
  check: { error: Figure; worst: Figure } | null;
  telemetry: Record<string, Fact>;
  environment: Record<string, Fact>;
  samples?: number[];
}

interface SweepPoint extends Speed {
  size: number;
  series: number;
  result: number;
  end_to_end: Figure;
}

interface SweepLine {
  variant: string;
  label: string;
  memory: string | null;
  points: SweepPoint[];
}

type Outcome = { outcome: "always" | "from" | "never" | "mixed" | "unknown"; size: Figure };

interface Sweep {
  workload: string;
  axis: string;
  axis_type: "count" | "bytes" | "shape";
  tied: string[];
  label: string;
  rate: RateKind;
  sizes: number[];
  text: string;
  lines: SweepLine[];
  crossovers: {
    label: string;
    variant: string;
    memory: string | null;
    against: string[];
    compute: Outcome;
    end_to_end: Outcome;
  }[];
}

interface JobItem {
  id: number;
  state: "queued" | "running" | "done" | "failed" | "cancelled";
  error: Trouble | null;
  note: string | null;
  suite: string | null;
  workloads: string[];
  submitted_at: string;
  started_at: string | null;
  ended_at: string | null;
  progress: { done: number; total: number };
  counts: Record<ResultStatus, number>;
  summary_text: string | null;
}

interface Summary {
  sentences: string[];
  gpu: { measured: boolean };
  sweeps: Sweep[];
}

interface Job extends JobItem {
  request: object;
  summary: Summary | null;
  results?: Result[];
}

interface Point extends Speed {
  result: number;
  job: number;
  at: string;
  status: ResultStatus;
}

interface Series extends Subject {
  id: number;
  count: number;
  latest: Point | null;
}

interface SeriesHistory {
  series: Series;
  baseline: (Omit<Speed, "flags"> & { runs: number; fixed_at: string }) | null;
  count: number;
  thinned: boolean;
  points: Point[];
  marks: { result: number; at: string; changes: { name: string; from: Fact; to: Fact }[] }[];
}

interface ComparedSeries extends Subject {
  series: number;
  a: Speed & { result: number };
  b: Speed & { result: number };
  ratio: number;
  ci95: number[] | null;
  noise: "rounds" | "history" | null;
  verdict: "faster" | "slower" | "same" | "inconclusive";
  reason: string | null;
}

interface UnmatchedSeries extends Subject {
  series: number;
  a: string;
  b: string;
  reason: string;
}

interface Comparison {
  a: number;
  b: number;
  text: string;
  series: ComparedSeries[];
  unmatched: UnmatchedSeries[];
  environment: { name: string; a: string | null; b: string | null; variants: string[] }[];
}

// The page's own.

type Child = Node | string | null | undefined | false | Child[];

/** One visit to one URL. */
interface View {
  root: HTMLElement;
  /** The number in the path, or "". */
  id: string;
  query: URLSearchParams;
  /** Aborted on leaving. */
  signal: AbortSignal;
}

declare module "*/chart.min.js";

/** Chart.js 3.9. The distribution's package has no declarations. */
declare class Chart {
  constructor(canvas: HTMLCanvasElement, config: object);
  static instances: Record<string, Chart>;
  static defaults: { color: string; borderColor: string; font: { family: string; size: number } };
  canvas: HTMLCanvasElement;
  width: number;
  ctx: CanvasRenderingContext2D;
  chartArea: { left: number; right: number; top: number; bottom: number };
  scales: Record<"x" | "y", ChartScale>;
  data: {
    datasets: {
      data: unknown[];
      label?: string;
      backgroundColor: unknown;
      pointStyle?: string;
      hidden?: boolean;
    }[];
  };
  isDatasetVisible(index: number): boolean;
  hide(index: number): void;
  update(): void;
  destroy(): void;
}

interface ChartScale {
  chart: { width: number };
  min: number;
  max: number;
  ticks: { value: number }[];
  getPixelForValue(value: number): number;
}
