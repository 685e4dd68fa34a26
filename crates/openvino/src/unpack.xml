<?xml version="1.0"?>
<!-- Gives where each text starts and ends, and the bytes of all. -->
<net name="unpack" version="11">
  <layers>
    <layer id="0" name="texts" type="Parameter" version="opset1">
      <data shape="?" element_type="string"/>
      <output><port id="0" precision="STRING"><dim>-1</dim></port></output>
    </layer>
    <layer id="1" name="unpack" type="StringTensorUnpack" version="opset15">
      <input><port id="0" precision="STRING"><dim>-1</dim></port></input>
      <output>
        <port id="1" precision="I32"><dim>-1</dim></port>
        <port id="2" precision="I32"><dim>-1</dim></port>
        <port id="3" precision="U8"><dim>-1</dim></port>
      </output>
    </layer>
    <layer id="2" name="starts" type="Result" version="opset1">
      <input><port id="0" precision="I32"><dim>-1</dim></port></input>
    </layer>
    <layer id="3" name="ends" type="Result" version="opset1">
      <input><port id="0" precision="I32"><dim>-1</dim></port></input>
    </layer>
    <layer id="4" name="bytes" type="Result" version="opset1">
      <input><port id="0" precision="U8"><dim>-1</dim></port></input>
    </layer>
  </layers>
  <edges>
    <edge from-layer="0" from-port="0" to-layer="1" to-port="0"/>
    <edge from-layer="1" from-port="1" to-layer="2" to-port="0"/>
    <edge from-layer="1" from-port="2" to-layer="3" to-port="0"/>
    <edge from-layer="1" from-port="3" to-layer="4" to-port="0"/>
  </edges>
</net>
