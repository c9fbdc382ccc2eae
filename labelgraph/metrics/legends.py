"""What each metric means, in one line of plain words. docs/metrics.md has the conventions."""

from typing import NamedTuple


class Legend(NamedTuple):
    title: str
    meaning: str


LEGENDS = {
    "map": Legend("mAP", "how well each label ranks its own samples first; rare labels count as much as common ones"),
    "map_by_sample": Legend("mAP by sample", "how well each sample ranks its own labels first"),
    "micro_ap": Legend("micro AP", "how well true labels rank first among all scores; common labels count more"),
    "gap": Legend("gAP", "micro AP over each sample's 20 best labels, as YouTube-8M measures it"),
    "hit_at_1": Legend("Hit@1", "the share of samples whose best label is right"),
    "hit_at_5": Legend("Hit@5", "the share of samples with a right label among their best five"),
    "perr": Legend("PERR", "the share that is right among a sample's best labels, taking as many as it truly has"),
    "iou": Legend("IoU", "the overlap of a sample's true labels and those that score 0.5 or more"),
    "accuracy": Legend("accuracy", "the share of labelled samples whose best label is right"),
    "accuracy_by_label": Legend("accuracy by label", "accuracy with every class counted equally"),
    "accuracy_by_video": Legend("by video", "the accuracy of frames, with every video counted equally"),
    "edit_score": Legend("edit", "how well the order of a video's actions is kept, whatever their timing"),
    "segmental_f1_at_10": Legend("F1@10", "F1 over whole actions, which count as found at 10% overlap"),
    "segmental_f1_at_25": Legend("F1@25", "F1 over whole actions, at 25% overlap"),
    "segmental_f1_at_50": Legend("F1@50", "F1 over whole actions, at 50% overlap"),
    "new_accuracy": Legend("new accuracy", "accuracy among the labels that have no training sample"),
    "new_map": Legend("new mAP", "mAP over the labels that have no training sample"),
    "precision_at_3": Legend("precision@3", "the share of each sample's best three labels that are right"),
    "recall_at_3": Legend("recall@3", "the share of each sample's true labels that are among its best three"),
    "precision_at_3_by_label": Legend("precision@3 by label", "precision@3 with every label counted equally"),
    "recall_at_3_by_label": Legend("recall@3 by label", "recall@3 with every label counted equally"),
    "hierarchical_precision": Legend("hierarchical precision", "precision that gives credit for right concepts too"),
    "hierarchical_recall": Legend("hierarchical recall", "recall that gives credit for right concepts too"),
    "hierarchical_f1": Legend("hierarchical F1", "the harmonic mean of hierarchical precision and recall"),
    "mistake_severity": Legend(
        "severity", "the layers from a true label up to what a wrong one shares; lower is better"
    ),
    "violations": Legend("violations", "how often a child scores above its parent; lower is better"),
    "f1": Legend("F1", "the balance of precision and recall in the label sets of `predict --answers`"),
    "precision": Legend("precision", "the share of the given answers that hold"),
    "answered": Legend("answered", "the share of samples that get an answer"),
    "answered_right": Legend("answered right", "the share of samples that get an answer that holds"),
    "information": Legend("information", "what a sample's right answers say: 1 for each label, less for a concept"),
}
