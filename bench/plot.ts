// The picture in docs/benchmarks.md: players per core as bars, and CPU against players as a line.

const OURS: string = "#0d9488";
const OTHERS: string = "#94a3b8";

export function plot(
  bars: readonly (readonly [name: string, players: number])[],
  growth: readonly { readonly players: number; readonly cpu: number }[],
): string {
  const text = (x: number, y: number, words: string, anchor: string = "start", weight: number = 400): string =>
    `<text x="${x}" y="${y}" text-anchor="${anchor}" font-weight="${weight}">${Bun.escapeHTML(words)}</text>`;
  const most = Math.max(...bars.map(([, players]) => players));
  const barParts = bars.flatMap(([name, players], index: number): string[] => {
    const [y, width] = [60 + 46 * index, Math.round((230 * players) / most)];
    const bar = `<rect x="140" y="${y}" width="${width}" height="28" fill="${name.startsWith("ninegrid") ? OURS : OTHERS}"/>`;
    return [text(132, y + 19, name, "end"), bar, text(148 + width, y + 19, players.toLocaleString("en"))];
  });

  const xOf = (players: number): number => Math.round(520 + players * 0.033);
  const yOf = (cpu: number): number => Math.round(230 - cpu * 180);
  const lineParts = [
    ...[0, 0.5, 1].flatMap((cpu: number) => [
      `<path d="M520 ${yOf(cpu)}h330" stroke="#e2e8f0"/>`,
      text(512, yOf(cpu) + 4, `${cpu * 100}%`, "end"),
    ]),
    ...[0, 5000, 10_000].map((players: number) => text(xOf(players), 250, players.toLocaleString("en"), "middle")),
    `<polyline points="${growth.map(({ players, cpu }) => `${xOf(players)},${yOf(cpu)}`).join(" ")}" fill="none" stroke="${OURS}" stroke-width="2"/>`,
    ...growth.map(({ players, cpu }) => `<circle cx="${xOf(players)}" cy="${yOf(cpu)}" r="4" fill="${OURS}"/>`),
  ];
  return [
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 890 270" font-family="sans-serif" font-size="13" fill="#0f172a">',
    "<title>Players per core, and how CPU grows with players</title>",
    '<rect width="890" height="270" fill="#fff"/>',
    text(16, 28, "Players on one core, at p99 ≤ 150 ms", "start", 700),
    text(476, 28, "CPU against players, at constant density", "start", 700),
    ...barParts,
    ...lineParts,
    "</svg>\n",
  ].join("\n");
}
