"""Can four links all reach their signal-to-interference targets, and with how little power?"""

import certify

gains = [  # gains[m][n] is from transmitter m to receiver n
    [0.70, 0.05, 0.01, 0.02],
    [0.16, 0.50, 0.12, 0.15],
    [0.11, 0.18, 0.40, 0.01],
    [0.17, 0.01, 0.14, 0.45],
]
problem = certify.power_control(gains, targets=[0.8, 1.2, 1, 0.9], noise=0.1)
result = certify.qos(problem)
print(result)

# With the certified step and noise, no run can raise an alarm.
runs = certify.simulate(problem, steps=2000, rate=float(result.step))
print(runs)

print("With doubled targets:", certify.qos(certify.power_control(gains, targets=[1.6, 2.4, 2, 1.8])).verdict)
