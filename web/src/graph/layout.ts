// Places boxes with ELK, in a worker so that the page stays alive.
import ELK, { type ElkExtendedEdge, type ElkNode } from "elkjs/lib/elk-api";
import workerUrl from "elkjs/lib/elk-worker.min.js?url";
import { BOX_WIDTH, HEADER_HEIGHT } from "./rows";

const MOST_EDGES_TO_STRAIGHTEN = 150;
const MOST_EDGES_TO_UNTANGLE = 600;

export interface Point {
  x: number;
  y: number;
}

/** All that a layout depends on. */
export interface Outline {
  boxes: [id: string, height: number][];
  pairs: [id: string, from: string, to: string][];
}

export interface Layout {
  places: Map<string, Point>;
  /** By pair of boxes: where its edges pass the layers on their way, as the left end of each passage. */
  lanes: Map<string, Point[]>;
}

let engine: { elk: InstanceType<typeof ELK>; failure: Promise<never> } | undefined;

/** The worker is large, so it is worth starting before the walks are answered. */
export function startEngine() {
  if (engine) return engine;
  const worker = new Worker(workerUrl);
  const failure = new Promise<never>((_, reject) => {
    worker.addEventListener("error", () => {
      engine = undefined;
      reject(new Error("The layout program did not load; reload the page."));
    });
  });
  failure.catch(() => undefined); // a layout reports it
  return (engine = { elk: new ELK({ workerFactory: () => worker, algorithms: ["layered"] }), failure });
}

function graphOf({ boxes, pairs }: Outline): ElkNode {
  const numbers = new Map(boxes.map(([id], index) => [id, index]));
  return {
    id: "graph",
    layoutOptions: {
      "elk.algorithm": "layered",
      "elk.direction": "RIGHT",
      "elk.edgeRouting": "POLYLINE",
      "elk.separateConnectedComponents": "false",
      "elk.spacing.nodeNode": "22",
      "elk.spacing.edgeNode": "16",
      "elk.spacing.edgeEdge": "8",
      "elk.layered.spacing.nodeNodeBetweenLayers": "68",
      "elk.layered.spacing.edgeEdgeBetweenLayers": "8",
      "elk.layered.cycleBreaking.strategy": "GREEDY_MODEL_ORDER",
      "elk.layered.considerModelOrder.strategy":
        pairs.length > MOST_EDGES_TO_UNTANGLE ? "NONE" : "PREFER_NODES",
      "elk.layered.thoroughness": pairs.length > MOST_EDGES_TO_UNTANGLE ? "1" : "7",
      "elk.layered.nodePlacement.strategy":
        pairs.length > MOST_EDGES_TO_STRAIGHTEN ? "BRANDES_KOEPF" : "NETWORK_SIMPLEX",
      "elk.layered.nodePlacement.favorStraightEdges": "true",
      "elk.layered.nodePlacement.bk.fixedAlignment": "BALANCED",
    },
    children: boxes.map(([, height], index) => ({
      id: `${index}`,
      width: BOX_WIDTH,
      height,
      layoutOptions: { "elk.portConstraints": "FIXED_POS" },
      ports: [
        { id: `in${index}`, x: 0, y: HEADER_HEIGHT / 2, layoutOptions: { "elk.port.side": "WEST" } },
        { id: `out${index}`, x: BOX_WIDTH, y: HEADER_HEIGHT / 2, layoutOptions: { "elk.port.side": "EAST" } },
      ],
    })),
    edges: pairs.map(([, from, to], index) => ({
      id: `edge${index}`,
      sources: [`out${numbers.get(from)}`],
      targets: [`in${numbers.get(to)}`],
    })),
  };
}

function laneOf(edge: ElkExtendedEdge, layers: number[]): Point[] {
  const points = (edge.sections ?? []).flatMap((it) => [
    it.startPoint,
    ...(it.bendPoints ?? []),
    it.endPoint,
  ]);
  return points.slice(1).flatMap((end, index) => {
    const start = points[index]!;
    const passed = layers.filter((x) => start.x < x + BOX_WIDTH / 2 !== end.x < x + BOX_WIDTH / 2);
    const heightAt = (x: number) => start.y + ((end.y - start.y) * (x - start.x)) / (end.x - start.x);
    return (start.x < end.x ? passed : passed.reverse()).map((x) => ({ x, y: heightAt(x + BOX_WIDTH / 2) }));
  });
}

export async function layOut(outline: Outline): Promise<Layout> {
  const { elk, failure } = startEngine();
  const { children = [], edges = [] } = await Promise.race([elk.layout(graphOf(outline)), failure]);
  const places = children.map(({ x = 0, y = 0 }) => ({ x: Math.round(x), y: Math.round(y) }));
  const layers = [...new Set(places.map((it) => it.x))].sort((a, b) => a - b);
  return {
    places: new Map(places.map((place, index) => [outline.boxes[index]![0], place])),
    lanes: new Map(edges.map((edge, index) => [outline.pairs[index]![0], laneOf(edge, layers)])),
  };
}

/** The same layout, moved so that one box stays where it was. */
export function anchored(layout: Layout, before: Layout | undefined, preferred: string | undefined): Layout {
  const id = [preferred ?? "", ...layout.places.keys()].find(
    (it) => layout.places.has(it) && before?.places.has(it),
  );
  if (id === undefined) return layout;
  const [old, now] = [before!.places.get(id)!, layout.places.get(id)!];
  const move = ({ x, y }: Point) => ({ x: x + old.x - now.x, y: y + old.y - now.y });
  return {
    places: new Map([...layout.places].map(([key, place]) => [key, move(place)])),
    lanes: new Map([...layout.lanes].map(([key, lane]) => [key, lane.map(move)])),
  };
}
