import {
  Box,
  Brain,
  ChartColumn,
  Cog,
  Columns3,
  Eye,
  Folder,
  Globe,
  type LucideIcon,
  Radio,
  Table2,
  Webhook,
} from "lucide-react";

const ICONS = new Map<string, LucideIcon>([
  ["table", Table2],
  ["view", Eye],
  ["topic", Radio],
  ["path", Folder],
  ["dashboard", ChartColumn],
  ["model", Brain],
  ["endpoint", Webhook],
  ["job", Cog],
  ["column", Columns3],
  ["global", Globe],
]);

export function KindIcon({ kind }: { kind: string }) {
  const Icon = ICONS.get(kind) ?? Box;
  return <Icon className="kind-icon" size={15} role="img" aria-label={kind} />;
}
