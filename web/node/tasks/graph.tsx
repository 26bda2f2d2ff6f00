// A plan's steps from top to bottom, each below all that it depends on.
import type { JSX } from "preact";
import { showAmount } from "../../shared/amount.ts";
import type { StepProgress } from "../api.ts";
import { useSite } from "../site.ts";
import type { Plan, Step } from "./plan.ts";
import { toneOf } from "./status.tsx";

const [WIDTH, HEIGHT, ACROSS, DOWN, PADDING] = [180, 76, 24, 40, 10];
/** Any smaller and it scrolls instead. */
const SCALE_MIN = 0.7;
const LABEL_CHARACTERS_MAX = 20;

interface Box {
  step: Step;
  x: number;
  y: number;
}

function layOut(steps: Step[]): { boxes: Box[]; width: number; height: number } {
  const depths = new Map(steps.map(({ id }) => [id, 0]));

  // As many rounds as there are steps settle any plan, and end even one with a cycle.
  for (const _ of steps)
    for (const { id, depends_on } of steps)
      depths.set(id, Math.max(0, ...depends_on.map((need) => 1 + (depths.get(need) ?? 0))));

  const rowOf = (step: Step): Step[] => steps.filter(({ id }) => depths.get(id) === depths.get(step.id));
  const widest = Math.max(...steps.map((step) => rowOf(step).length));
  const boxes = steps.map((step) => ({
    step,
    x: ((widest - rowOf(step).length) / 2 + rowOf(step).indexOf(step)) * (WIDTH + ACROSS),
    y: (depths.get(step.id) ?? 0) * (HEIGHT + DOWN),
  }));

  return { boxes, width: widest * (WIDTH + ACROSS) - ACROSS, height: Math.max(...boxes.map(({ y }) => y)) + HEIGHT };
}

/** One that skips a row keeps to its own column, or where a box is in the way to the gap beside that. */
function edgePath(from: Box, to: Box, boxes: Box[]): string {
  const [startX, startY] = [from.x + WIDTH / 2, from.y + HEIGHT];
  const endX = to.x + WIDTH / 2 + (from.x - to.x) / 4 / Math.max(1, Math.abs(from.x - to.x) / WIDTH);
  const bend = (x: number, y: number, nextX: number): string =>
    `C${x},${y + DOWN / 2} ${nextX},${y + DOWN / 3} ${nextX},${y + DOWN}`;
  const isBlocked = boxes.some(({ x, y }) => y > from.y && y < to.y && x < startX && startX < x + WIDTH);
  const laneX = isBlocked ? from.x + WIDTH + ACROSS / 2 : startX;

  if (to.y - startY <= DOWN) return `M${startX},${startY} ${bend(startX, startY, endX)}`;
  return `M${startX},${startY} ${bend(startX, startY, laneX)} V${to.y - DOWN} ${bend(laneX, to.y - DOWN, endX)}`;
}

function cut(text: string): string {
  const characters = [...text];
  return characters.length > LABEL_CHARACTERS_MAX ? `${characters.slice(0, LABEL_CHARACTERS_MAX - 1).join("")}…` : text;
}

export function PlanGraph({ plan, progress }: { plan: Plan; progress: StepProgress[] }): JSX.Element {
  const { symbol } = useSite().token;
  const { boxes, width, height } = layOut(plan.steps);
  const whole = width + ACROSS + 4;

  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a wide plan scrolls, which the keyboard must be able to do
    <section class="graph" tabIndex={0} aria-label="The plan's graph">
      <svg
        viewBox={`${(width - whole) / 2} -1 ${whole} ${height + 2}`}
        style={{ maxWidth: `${whole}px`, minWidth: `${whole * SCALE_MIN}px` }}
        role="img"
      >
        <title>The steps, with an arrow from each to those that need it. The list below has the same.</title>
        <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="5" markerHeight="5" orient="90">
          <path d="M0,0 8,4 0,8z" />
        </marker>
        {boxes.flatMap((to) =>
          boxes
            .filter(({ step }) => to.step.depends_on.includes(step.id))
            .map((from) => (
              <path
                key={`${from.step.id} ${to.step.id}`}
                class="edge"
                d={edgePath(from, to, boxes)}
                marker-end="url(#arrow)"
              />
            )),
        )}
        {boxes.map(({ step: { id, lines }, x, y }, index) => (
          <g key={id} class={toneOf(progress[index]?.status)} transform={`translate(${x} ${y})`}>
            <rect width={WIDTH} height={HEIGHT} rx="8" />
            <text x={PADDING} y="23" class="name">
              {cut(id)}
            </text>
            <text x={PADDING} y="43">
              {cut(lines.length > 1 ? `${lines[0].name} +1` : lines[0].name)}
            </text>
            <text x={PADDING} y="63">
              {showAmount(lines[0].price)} {symbol}
            </text>
            <text x={WIDTH - PADDING} y="63" class="soft" text-anchor="end">
              score {progress[index]?.lines[0]?.score.total.toFixed(2)}
            </text>
          </g>
        ))}
      </svg>
    </section>
  );
}
