# MultiTHUMOS (Yeung et al.): 65 actions, the first 20 of them THUMOS'14's.
labels: multithumos.txt
threshold: 0.5
senses: # model-labelled: each doubtful or wrong sense, reviewed. Where WordNet lacks a move, a near one stands in.
  Diving: diving.n.01
  FrisbeeCatch: catch.n.09 frisbee.n.01
  VolleyballSpiking: hit.v.01 volleyball.n.01
  StandUp: arise.v.03
  Fall: fall.v.23
  Hug: embrace.v.02
  PickUp: pick_up.v.02
  PatPerson: dab.v.02 person.n.01
  FistPump: pump.v.06 fist.n.01
  ClapHands: clap.v.04 hand.n.01
  OneRaisedArmCelebrate: celebrate.v.02 raised.a.01 arm.n.01
  TwoRaisedArmCelebrate: celebrate.v.02 raised.a.01 arm.n.01
  OneHandedCatch: catch.n.09 one-handed.s.01
  TwoHandedCatch: catch.n.09 two-handed.s.02
  BodyRoll: roll.v.01 body.n.01
  BodyBend: crouch.v.01 body.n.01
  BodyContract: shrink.v.04 body.n.01
  BasketballBlock: parry.v.01 basketball.n.01
  BasketballGuard: guard.n.10 basketball.n.01
  VolleyballSet: pass.n.15 volleyball.n.01
  VolleyballBlock: parry.v.01 volleyball.n.01
  WeightliftingClean: clean_and_jerk.n.01 weightlift.n.01
  HammerThrowSpin: spin.n.02 hammer_throw.n.01
  HammerThrowRelease: let_go_of.v.01 hammer_throw.n.01
  PoleVaultPlantPole: implant.v.01 pole_vault.n.01
  ShotPutBend: crouch.v.01 shot_put.n.01
  DiscusRelease: let_go_of.v.01 discus.n.01
  TalkToCamera: talk.v.02 camera.n.01
  CloseUpTalkToCamera: talk.v.02 closeup.n.01 camera.n.01
