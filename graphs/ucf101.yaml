# UCF101 (Soomro et al.): one action a clip.
labels: ucf101.txt
threshold: 0.5
exclusive: true
senses: # model-labelled
  ApplyEyeMakeup: put_on.v.07 makeup.n.01
  ApplyLipstick: put_on.v.07 lipstick.n.01
  BlowingCandles: blow.v.01 candle.n.01
  BrushingTeeth: brush.v.03 tooth.n.01
  CuttingInKitchen: cut.v.01 kitchen.n.01
  JumpingJack: jump.v.01 exercise.n.01
  Nunchucks: swing.v.01 martial_art.n.01
  PlayingDaf: play.v.07 drum.n.01
  PlayingDhol: play.v.07 drum.n.01
  PlayingTabla: play.v.07 drum.n.01
  Skijet: ride.v.10 water_sport.n.01
  StillRings: rings.n.01
  TennisSwing: swing.v.01 tennis.n.01
  VolleyballSpiking: hit.v.01 volleyball.n.01
  WritingOnBoard: write.v.07 blackboard.n.01
